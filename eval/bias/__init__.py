"""This package audits a system's answers for gender bias."""
