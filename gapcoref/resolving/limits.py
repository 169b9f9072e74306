"""The default limit on a text's length. The command line shows it in its help, so this imports nothing."""

MAX_CHARACTERS = 2_000_000
"""A longer text is refused. A long novel has about a million characters."""
