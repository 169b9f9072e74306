"""Mentions and their attributes, which are worked out once from the tags and read by everything later."""
