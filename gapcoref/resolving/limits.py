"""The default sizes of a text and a chunk. The command's help shows them, so this imports nothing."""

MAX_CHARACTERS = 2_000_000
"""A longer text is refused. A long novel has about a million characters."""
CHUNK_WORDS = 200
"""The default size of a chunk. That much prose fits an embedding model that reads 512 subwords."""
