"""The encoder in int8, run by LiteRT. It serves prediction on a CPU, and never training."""
