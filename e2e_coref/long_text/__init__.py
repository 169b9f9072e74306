"""Documents too long for one pass of the ranker, in bounded memory and linear time."""
