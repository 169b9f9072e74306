"""How a raw text is laid out: its blocks, its markup and its turns, and the prose that is left."""
