"""`nlp.add_pipe("gapcoref")`. It needs the extra: pip install "gapcoref[spacy]"."""

import re
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, SpanGroup

import gapcoref
from gapcoref.resolving.limits import MAX_CHARACTERS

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
    return CorefComponent(span_cluster_prefix, model=model, scheme=scheme, max_characters=max_characters)


class CorefComponent:
    """Writes each cluster to `doc.spans["coref_clusters_1"]`, and so on."""

    def __init__(self, prefix: str, **options: Any):
        self._prefix, self._options = prefix, options
        self._resolver = gapcoref.load(**options)

    def __getstate__(self) -> tuple[str, dict[str, Any]]:
        return self._prefix, self._options

    def __setstate__(self, state: tuple[str, dict[str, Any]]) -> None:
        self._prefix, self._options = state
        self._resolver = gapcoref.load(**self._options)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotated(doc, self._resolver.resolve(doc.text))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int | None = None) -> Iterator[Doc]:
        """The resolver makes its own batches, by words."""
        for_texts, docs = tee(docs)
        for result, doc in zip(self._resolver.resolve_many(doc.text for doc in for_texts), docs, strict=True):
            yield self._annotated(doc, result)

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
