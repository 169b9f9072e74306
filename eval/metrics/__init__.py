"""The metrics of CoNLL and GAP, and the pairing of a response with its key."""
