"""This package classifies errors, measures what they cost, and picks examples."""
