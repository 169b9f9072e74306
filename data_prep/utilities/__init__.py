"""Helpers that know nothing of coreference: errors, files, progress bars and messages."""
