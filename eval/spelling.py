"""Undoes what tokenisers do to a word, so that two spellings of one text can be compared."""

from data_prep.formats.conventions import unescape

_QUOTES = str.maketrans({"`": "'", "‘": "'", "’": "'", '"': "''", "“": "''", "”": "''"})


def plain(word: str) -> str:
    """Lower case, with brackets unescaped and every quotation mark made of apostrophes."""
    return unescape([word.upper()])[0].lower().translate(_QUOTES)
