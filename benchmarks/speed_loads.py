"""What speed.py times: three kinds of text, and bare matrix products as the ceiling."""

import time
from collections.abc import Callable, Iterable

import numpy as np

from e2e_coref.encoder.graph import Graph
from e2e_coref.encoder.session import Session
from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.utilities.text_files import read_text

_PIECES, _WIDTH, _INTERMEDIATE = 512, 768, 3072


def word_count(texts: Iterable[str]) -> int:
    """Words lie between spaces, so that every system is credited with the same number."""
    return sum(len(text.split()) for text in texts)


def workloads(words: int) -> dict[str, list[str]]:
    """About this many words of each kind, as raw text."""
    novel = read_text(next(fetch("emma").rglob("*emma.txt")))
    return {
        "GAP snippets": _first((example.text for example in load_examples("gap:validation")), words),
        # Every third document, so that a few already cover several genres.
        "OntoGUM documents": _first(map(_raw, load_documents("ontogum:dev")[::3]), words),
        "One long text": [" ".join(novel.split()[:words])],
    }


def product_rates() -> dict[str, float]:
    """Multiply-adds a second, at the size of an encoder's widest product."""
    chance = np.random.default_rng(0)
    rows = chance.standard_normal((_PIECES, _WIDTH), np.float32)
    weight = chance.integers(-127, 128, (_INTERMEDIATE, _WIDTH), np.int8)
    rates = {}
    for name in ("float32", "int8"):
        graph, ones = Graph(), np.ones(_INTERMEDIATE, np.float32)
        given = graph.input("pieces", _WIDTH)
        if name == "int8":
            product = graph.int8_dense(given, weight, ones)
        else:
            product = graph.dense(given, weight.astype(np.float32), ones)
        session = Session(graph.serialised([product]))
        rates[name] = _PIECES * _WIDTH * _INTERMEDIATE / min(_seconds(session, rows) for _ in range(20))
    return rates


def _seconds(call: Callable[[np.ndarray], object], rows: np.ndarray) -> float:
    started = time.perf_counter()
    call(rows)
    return time.perf_counter() - started


def _raw(document: Document) -> str:
    spaced = zip(document.words, spaces_after(document), strict=True)
    return "".join(word + " " * space for word, space in spaced).rstrip()


def _first(texts: Iterable[str], words: int) -> list[str]:
    taken = []
    for text in texts:
        taken.append(text)
        if (words := words - word_count([text])) <= 0:
            break
    return taken
