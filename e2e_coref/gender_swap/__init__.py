"""Counterfactual test-time augmentation: where a stereotype could decide, "he" and "she" are averaged."""
