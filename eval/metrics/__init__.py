"""This package pairs a response with its key, and computes the metrics of CoNLL and GAP."""
