"""`nlp.add_pipe("gapcoref")`. It needs the extra: pip install "gapcoref[spacy]"."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup
from spacy.util import raise_error

import gapcoref
from gapcoref.data_prep.grouping import groups_of
from gapcoref.resolving.limits import MAX_CHARACTERS

_ErrorHandler = Callable[[str, Any, list[Doc], Exception], Any]
_WORDS_A_BATCH = 1500

# spaCy imports this module whenever it starts, so nothing heavy is imported until a component is made.


@Language.factory(
    "gapcoref",
    default_config={
        "model": "base",
        "scheme": None,
        "span_cluster_prefix": "coref_clusters",
        "max_characters": MAX_CHARACTERS,
    },
    assigns=["doc.spans"],
)
def make_component(
    nlp: Language, name: str, model: str, scheme: str | None, span_cluster_prefix: str, max_characters: int
) -> "CorefComponent":
    options = {"model": model, "scheme": scheme, "max_characters": max_characters}
    return CorefComponent(span_cluster_prefix, name=name, **options)


class CorefComponent:
    """Writes each cluster to `doc.spans["coref_clusters_1"]`, and so on."""

    def __init__(self, prefix: str, *, name: str = "gapcoref", **options: Any):
        self.name, self._prefix, self._resolver = name, prefix, gapcoref.load(**options)
        self._error_handler: _ErrorHandler = raise_error

    def __setstate__(self, state: dict[str, Any] | tuple[str, dict[str, Any]]) -> None:
        """Release 0.1.0 pickled the prefix and the options."""
        vars(self).update(state if isinstance(state, dict) else vars(CorefComponent(state[0], **state[1])))

    def set_error_handler(self, error_handler: _ErrorHandler) -> None:
        self._error_handler = error_handler

    def get_error_handler(self) -> _ErrorHandler:
        return self._error_handler

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._resolver.resolve(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """Batches go by words. A document that fails goes to the error handler, and the rest go on."""
        for batch in groups_of(docs, _WORDS_A_BATCH, lambda doc: len(doc) + 1):
            try:
                results = list(self._resolver.resolve_many(doc.text for doc in batch))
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
        for key in [key for key in doc.spans if re.fullmatch(rf"{re.escape(self._prefix)}_\d+", key)]:
            del doc.spans[key]
        for number, cluster in enumerate(result.clusters, 1):
            key = f"{self._prefix}_{number}"
            # spaCy's tokens may be coarser than ours; a mention then takes the whole token.
            spans = [doc.char_span(m.start, m.end, alignment_mode="expand") for m in cluster]
            facts = {
                "main": cluster.mentions.index(cluster.main),
                "confidences": [mention.confidence for mention in cluster],
            }
            doc.spans[key] = SpanGroup(doc, name=key, spans=spans, attrs=facts)
        return doc
