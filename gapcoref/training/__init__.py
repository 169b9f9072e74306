"""Experiments, and the resumable stages that turn one into a model."""
