"""Resolving raw text: its input, its results, their display and the rewriting of pronouns."""
