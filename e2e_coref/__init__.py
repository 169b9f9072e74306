"""The span-ranking model: encoder, layers, decoding, training and checkpoints."""
