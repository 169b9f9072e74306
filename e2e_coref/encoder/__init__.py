"""The frozen language model: its files, subwords, network, and the cache of its output."""
