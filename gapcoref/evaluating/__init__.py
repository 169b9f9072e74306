"""This package scores, analyses and audits the answers of a model or of any other system."""
