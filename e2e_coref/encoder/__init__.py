"""The frozen language model: its files, word pieces, network, and the cache of its output."""
