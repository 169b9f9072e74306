"""`gapcoref resolve` runs here: `job.py` shows the whole way from input files to the output."""
