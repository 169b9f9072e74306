"""The types that every package shares: documents, their tags, and GAP rows."""
