"""Defaults that the command line shows in its help, so this module imports nothing."""

MAX_CHARACTERS = 2_000_000
"""Of one text. A long novel has about a million."""

REWRITE_THRESHOLD = 0.5
