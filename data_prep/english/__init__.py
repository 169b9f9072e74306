"""English grammar and spelling: word lists, pronouns, possessives and heads."""
