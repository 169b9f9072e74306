"""The work of `gapcoref resolve`: records in, results out, resumable, in one process or on Ray."""
