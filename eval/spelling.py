"""Undoes what tokenisers do to a word, so that two spellings of one text can be compared."""

import re

_ESCAPES = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}", "\\/": "/"}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)))
_QUOTES = str.maketrans({"`": "'", "‘": "'", "’": "'", '"': "''", "“": "''", "”": "''"})


def plain(word: str) -> str:
    """Lower case, with brackets unescaped and every quotation mark made of apostrophes."""
    return _ESCAPE.sub(lambda escape: _ESCAPES[escape[0]], word.lower()).translate(_QUOTES)
