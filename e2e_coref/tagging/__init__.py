"""The tagger: word classes, mentions' heads and entity types. The parser: dependency relations."""
