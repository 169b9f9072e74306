"""The gender-bias audit."""
