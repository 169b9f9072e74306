"""The tagger: each word's class and number, and each mention's head word and entity type."""
