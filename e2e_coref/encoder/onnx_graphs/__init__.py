"""The encoder as ONNX graphs, which both precisions use on a CPU."""
