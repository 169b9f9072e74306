"""Models that answer GAP rows and nothing else: three small networks, their average, and GAP's baselines.

A row's three mentions always come in the order pronoun, A, B. Shape comments use these names:

    R rows    N words of all the rows    T words of the longest    S slots    F measures    D any vector
"""
