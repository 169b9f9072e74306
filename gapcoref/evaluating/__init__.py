"""From what a user names to scores, errors and audits, of a model or of any system."""
