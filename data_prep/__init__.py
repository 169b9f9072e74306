"""Typed documents and examples, tokenising, readers and writers, and corpus download."""
