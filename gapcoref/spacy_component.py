"""`nlp.add_pipe("gapcoref")`. It needs the extra: pip install "gapcoref[spacy]"."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import raise_error

import gapcoref
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.resolving.limits import MAX_CHARACTERS

_ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]
_WORDS_A_BATCH = 1500

# spaCy imports this module whenever it starts, so nothing heavy is imported until a component is made.

# Not in `doc.spans`, where programs take every group for a cluster.
Doc.set_extension("coref_quotes", default=None, force=True)


@Language.factory(
    "gapcoref",
    default_config={
        "model": "base",
        "scheme": None,
        "span_cluster_prefix": "coref_clusters",
        "max_characters": MAX_CHARACTERS,
        "text_format": "auto",
    },
    assigns=["doc.spans", "doc._.coref_quotes"],
)
def make_component(
    nlp: Language,
    name: str,
    model: str,
    scheme: str | None,
    span_cluster_prefix: str,
    max_characters: int,
    text_format: str,
) -> "CorefComponent":
    options = {"model": model, "scheme": scheme, "max_characters": max_characters}
    return CorefComponent(span_cluster_prefix, name=name, text_format=text_format, **options)


class CorefComponent:
    """Writes each cluster to `doc.spans["coref_clusters_1"]`, and so on, and `doc._.coref_quotes`."""

    def __init__(self, prefix: str, *, name: str = "gapcoref", text_format: str = "auto", **options: Any):
        self.name, self._prefix, self._resolver = name, prefix, gapcoref.load(**options)
        self._text_format: Any = text_format
        self._error_handler: _ErrorHandler = raise_error

    def set_error_handler(self, error_handler: _ErrorHandler) -> None:
        self._error_handler = error_handler

    def get_error_handler(self) -> _ErrorHandler:
        return self._error_handler

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._resolver.resolve(doc.text, text_format=self._text_format))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Batches go by words. A document that fails goes to the error handler, and the rest go on."""
        for batch in groups_of(docs, _WORDS_A_BATCH, lambda doc: len(doc) + 1):
            try:
                texts = (doc.text for doc in batch)
                results = list(self._resolver.resolve_many(texts, text_format=self._text_format))
            except Exception:
                yield from self._one_by_one(batch)
            else:
                yield from map(self._annotated, batch, results)

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        for doc in docs:
            try:
                self(doc)
            except Exception as error:
                self._error_handler(self.name, self, [doc], error)
            else:
                yield doc

    def _annotated(self, doc: Doc, result: "gapcoref.Resolution") -> Doc:
        if result.text != doc.text:  # An e-mail was decoded. A record's text is read as it is.
            result = self._resolver.resolve({"text": doc.text})
        for key in [key for key in doc.spans if re.fullmatch(rf"{re.escape(self._prefix)}_\d+", key)]:
            del doc.spans[key]
        for number, cluster in enumerate(result.clusters, 1):
            key = f"{self._prefix}_{number}"
            facts = {
                "main": cluster.mentions.index(cluster.main),
                "confidences": [mention.confidence for mention in cluster],
                "heads": [_tokens(doc, m.head_start, m.head_start + 1).start for m in cluster],
                "type": cluster.type,
                "pronouns": list(cluster.pronouns),
            }
            spans = [_tokens(doc, mention.start, mention.end) for mention in cluster]
            doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs=facts)
        doc._.coref_quotes = [self._quote(doc, quote) for quote in result.quotes]
        return doc

    def _quote(self, doc: Doc, quote: "gapcoref.Quote") -> dict[str, Any]:
        """Plain values, so that the document can be saved and sent between processes."""
        span = _tokens(doc, quote.start, quote.end)
        speaker, addressee = (
            own and _tokens(doc, own.main.start, own.main.end) for own in (quote.speaker, quote.addressee)
        )
        return {
            "start": span.start,
            "end": span.end,
            "speaker": speaker and [speaker.start, speaker.end],
            "cluster": None if quote.cluster is None else f"{self._prefix}_{quote.cluster + 1}",
            "confidence": quote.confidence,
            "addressee": addressee and [addressee.start, addressee.end],
        }


def _tokens(doc: Doc, start: int, end: int) -> Span:
    """spaCy's tokens may be coarser than ours; a span then takes the whole token."""
    return doc.char_span(start, end, alignment_mode="expand")
