import pytest

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample, TextSpan


@pytest.fixture(scope="session")
def document():
    """Builds a document from words with `|` between sentences. A mention is a span or one word's index."""

    def build(text, *clusters, name="story", **fields):
        sentences = tuple(tuple(sentence.split()) for sentence in text.split("|"))
        spans = tuple(tuple((m, m) if isinstance(m, int) else m for m in cluster) for cluster in clusters)
        return Document(name, sentences, spans, **fields)

    return build


@pytest.fixture(scope="session")
def row():
    """Builds a GAP row whose answer is "A", "B" or "neither"."""

    def build(
        id, answer, pronoun="she", *, text="Ann met Beth before {} left.", a="Ann", b="Beth", **columns
    ):
        start = text.index("{}")
        text = text.replace("{}", pronoun)
        names = (TextSpan(text.index(name), text.index(name) + len(name)) for name in (a, b))
        labels = (answer == "A", answer == "B")
        return GapExample(id, text, TextSpan(start, start + len(pronoun)), *names, labels, columns)

    return build
