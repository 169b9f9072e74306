"""The datasets that have a name, and their download."""
