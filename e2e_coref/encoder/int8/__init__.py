"""The encoder in int8, run by ONNX Runtime. It serves prediction on a CPU, and never training."""
