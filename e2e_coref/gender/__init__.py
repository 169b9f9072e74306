"""The second reading, which keeps a pronoun's gender from counting where the text gives nobody's."""
