import re
from importlib.util import find_spec

import pytest

from gap_head.ensemble.parsing import parse
from gapcoref.data_prep.core.gap import GapExample, TextSpan


@pytest.fixture(scope="session")
def passage_of():
    """Parses a text in which <> marks the pronoun, [] A and {} B."""
    if not find_spec("en_core_web_sm"):
        pytest.skip("needs spaCy's en_core_web_sm")

    def read(marked, labels=None):
        def plain(text):
            return re.sub(r"[][<>{}]", "", text)

        spans = [
            TextSpan(*(len(plain(marked[: marked.index(mark)])) for mark in pair))
            for pair in ("<>", "[]", "{}")
        ]
        return parse([GapExample("row", plain(marked), *spans, labels)])[0]

    return read
