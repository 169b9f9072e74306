"""Everything that answers "A, B or neither": the funnel, GAP fine-tuning and rescoring."""
