"""English pronouns, in lower case."""

MASCULINE = frozenset({"he", "him", "his", "himself"})
FEMININE = frozenset({"she", "her", "hers", "herself"})
PLURAL = frozenset({"they", "them", "their", "theirs", "themselves", "themself"})
NEUTER = frozenset({"it", "its", "itself"})
THIRD_PERSON = MASCULINE | FEMININE | PLURAL | NEUTER
FIRST_PERSON = frozenset({"i", "me", "my", "mine", "myself", "we", "us", "our", "ours", "ourselves"})
SECOND_PERSON = frozenset({"you", "your", "yours", "yourself", "yourselves", "thou", "thee", "thy", "thine"})
PERSONAL = FIRST_PERSON | SECOND_PERSON | THIRD_PERSON
