"""Replaces pronouns with referring expressions, and decontextualizes passages. All other text stays."""
