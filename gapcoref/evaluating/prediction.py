"""A model's response to a corpus or to GAP rows, with its reasons for the report."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

import numpy as np

from e2e_coref.decoding import SpanScores
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.gap import GapAnswer, GapExample
from gapcoref.data_prep.progress import progress_bar
from gapcoref.eval.evaluation import Explanation, Link, MentionExplanation
from gapcoref.model import Model
from gapcoref.store.any_model import AnyModel
from gapcoref.store.fingerprints import Records

_LINKS_SHOWN = 5
_LEAST_SHOWN = 0.005


class Prediction(NamedTuple):
    response: list[Document] | list[GapAnswer]
    explanations: dict[str, Explanation]


def predict(
    model: AnyModel,
    records: Records,
    *,
    spans: Literal["given", "detected"] = "given",
    scheme: str | None = "ontonotes",
    cache_as: str | None = None,
    explain: bool = False,
) -> Prediction:
    """With `cache_as`, a name to show, a model that was loaded with its cache fills that first.

    Without a `scheme`, the model answers in its own.
    """
    if isinstance(records[0], GapExample):
        examples = cast(Sequence[GapExample], records)
        if cache_as:
            model.fill_cache(examples, cache_as)
        return Prediction(model.answer(examples, spans), {})

    assert isinstance(model, Model)  # `require_answerable` has refused the others.
    scheme = scheme or model.ranker.default_scheme
    documents, response, explanations = cast(Sequence[Document], records), [], {}
    if cache_as:
        model.ranker.prepare_corpus(documents, cache_as)
    with progress_bar("Predicting", sum(len(document.words) for document in documents), unit="word") as bar:
        for document, analysis in zip(documents, model.analyse(documents, scheme), strict=True):
            response.append(document.with_clusters(analysis.decoded.clusters))
            if explain and analysis.scores:
                explanations[document.key] = explanation_of(analysis.scores)
            bar.update(len(document.words))
    return Prediction(response, explanations)


def explanation_of(scores: SpanScores) -> Explanation:
    mentions = []
    for index, (start, end) in enumerate(scores.spans):
        beliefs = scores.probabilities[index]
        links = tuple(
            Link(
                scores.spans[scores.antecedents[index, column - 1]] if column else None,
                float(beliefs[column]),
            )
            for column in np.argsort(-beliefs)[:_LINKS_SHOWN]
            if beliefs[column] >= _LEAST_SHOWN
        )
        head_attention = tuple(scores.head_weights[index, : end - start + 1].tolist())
        mentions.append(MentionExplanation((start, end), links, head_attention))
    return Explanation(tuple(mentions))
