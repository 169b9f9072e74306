"""Who says each quotation, and so whom "I" and "you" mean."""
