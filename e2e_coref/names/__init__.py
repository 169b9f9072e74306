"""Which of a document's names are one person: the evidence for a pair, and a logistic model of it."""
