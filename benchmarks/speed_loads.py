"""What speed.py times: three kinds of text, and bare matrix products as the ceiling."""

import time
from collections.abc import Iterable

import numpy as np

from e2e_coref.encoder.graph import Graph
from e2e_coref.encoder.session import Session
from e2e_coref.jobs import Pending
from e2e_coref.runtime import thread_count
from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.text_files import read_text
from gapcoref.store.models import load_model

_PIECES, _WIDTH, _INTERMEDIATE = 512, 768, 3072
_REPEATS = 5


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


def encoder_products(model: str, texts: Iterable[str]) -> int:
    """The multiply-adds with the encoder's weights that reading each subword once takes."""
    encoder = load_model(model).ranker.reader.encoder
    settings = encoder.settings
    sizes = {
        name: part.weight.size for name, part in encoder.weights.layer(0).items() if part.weight.ndim == 2
    }
    last_layer = sum(sizes.values()) if settings.depth in settings.layers else sizes["qkv"]
    subwords = sum(len(encoder.prepare(tokenise(text).document).subwords.ids) for text in texts)
    return subwords * ((settings.depth - 1) * sum(sizes.values()) + last_layer)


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
        session = Session(graph.serialised([product]), one_thread=True)
        least = min(_seconds(session, rows) for _ in range(20))
        rates[name] = thread_count() * _PIECES * _WIDTH * _INTERMEDIATE / least
    return rates


def _seconds(session: Session, rows: np.ndarray) -> float:
    """With every core at a product of its own, which is quicker than sharing one."""
    started = time.perf_counter()
    Pending([lambda: [session(rows) for _ in range(_REPEATS)]] * thread_count(), list).result()
    return (time.perf_counter() - started) / _REPEATS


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
