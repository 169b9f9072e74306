"""Resolving raw text: its forms, its results and their display."""
