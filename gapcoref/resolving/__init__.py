"""Resolves raw text: the forms of input, the resolver, its results and their display."""
