"""Replaces pronouns with what they stand for, and leaves all else as it is."""
