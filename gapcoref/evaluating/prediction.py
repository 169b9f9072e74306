"""What `predict` and `evaluate` are asked, and a model's response to it, with reasons for the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from e2e_coref.mentions.given import check_density
from e2e_coref.ops import softmax
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.corpora import datasets
from gapcoref.data_prep.corpora.datasets import require_words
from gapcoref.data_prep.english.heads import with_heads
from gapcoref.data_prep.formats.reading import tokenised
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.progress import progress_bar
from gapcoref.eval.evaluation import Explanation, Explanations, Link, MentionExplanation
from gapcoref.store.fingerprints import Records
from gapcoref.store.manifest import read_any_manifest

if TYPE_CHECKING:  # A request is checked before any network's slow import.
    from gap_head.answering import Analysis, Answerer
    from gapcoref.model import Model

_LINKS_SHOWN = 5
_LEAST_SHOWN = 0.005


class PredictionJob(NamedTuple):
    records: Records
    is_gap: bool
    spans: Literal["given", "detected"]
    scheme: str | None
    """None where neither a flag nor a dataset's name says."""
    cache_as: str | None
    """Only named datasets are cached: they are read again and again, and a user's files may be huge."""


def read_request(
    source: str,
    spans: str | None,
    scheme: str | None,
    *,
    mentions: str = "detected",
    need_clusters: bool = True,
) -> PredictionJob:
    records = tokenised(datasets.load(source, need_clusters=need_clusters))
    first = records[0]
    if not isinstance(first, Document | GapExample):
        raise InputError("this is a system's output; a corpus or GAP rows are needed here", source)
    is_gap = isinstance(first, GapExample)
    if is_gap and scheme == "litbank":
        raise InputError("--scheme is for documents with clusters, and these are GAP rows", source)
    if not is_gap and spans == "given":
        raise InputError("--spans given is for GAP rows; for documents, use --mentions given", source)
    if is_gap and mentions == "given":
        raise InputError("--mentions given is for documents; for GAP rows, use --spans given", source)
    if mentions == "given":
        if not any(document.clusters for document in records):
            raise InputError("--mentions given needs mentions, and no cluster here marks one", source)
        for document in records:
            check_density(document)
    if not is_gap:
        require_words(cast(list[Document], records), source)
    named = datasets.is_dataset_name(source)
    by_name = ("litbank" if source.startswith("litbank:") else "ontonotes") if named else None
    return PredictionJob(
        cast(Records, records),
        is_gap,
        "detected" if spans == "detected" else "given",
        scheme or by_name,
        source if named else None,
    )


def require_answerable(model: str, *, is_gap: bool, spans: str) -> None:
    manifest = read_any_manifest(model)
    system = manifest.system
    if not is_gap and system != "ranker":
        raise InputError(
            f"the {system} model only answers GAP rows; documents need a span-ranking model, such as base",
            model,
        )
    if spans == "detected" and not manifest.detects_spans:
        raise InputError(
            f"the {system} model reads A and B, so it cannot answer with --spans detected", model
        )


def require_labels(records: Records, source: str) -> None:
    if not any(record.clusters if isinstance(record, Document) else record.labels for record in records):
        raise InputError("there are no labels to score against; `gapcoref predict` needs none", source)


class Prediction(NamedTuple):
    response: list[Document] | list[GapAnswer]
    explanations: Explanations


def predict(
    model: "Answerer",
    records: Records,
    *,
    spans: Literal["given", "detected"] = "given",
    scheme: str | None = "ontonotes",
    mentions: Literal["detected", "given"] = "detected",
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
        if explain:
            return Prediction(*model.explain(examples, spans))
        return Prediction(model.answer(examples, spans), {})

    model = cast("Model", model)  # `require_answerable` has refused the others.
    scheme = scheme or model.ranker.default_scheme
    documents, response, explanations = cast(Sequence[Document], records), [], {}
    from e2e_coref.long_text.segments import fits
    from gapcoref.draft import Request

    if cache_as:
        model.ranker.prepare_corpus((own for own in documents if fits(own, model.block_words)), cache_as)
    analyses = model.analyse((Request(own, mentions_given=mentions == "given") for own in documents), scheme)
    threshold = 0 if mentions == "given" else model.ranker.threshold_in(scheme)
    with progress_bar("Predicting", sum(len(document.words) for document in documents), unit="word") as bar:
        for document, analysis in zip(documents, analyses, strict=True):
            heads = {span: mention.head for span, mention in analysis.mentions.items()}
            response.append(
                with_heads(document.with_clusters(analysis.clustering.clusters(threshold)), heads)
            )
            if explain and analysis.scored:
                explanations[document.key] = explanation_of(analysis)
            bar.update(len(document.words))
    return Prediction(response, explanations)


def explanation_of(analysis: "Analysis") -> Explanation:
    """Each span's likeliest links by the networks, and the link that the decoder took."""
    clustering, explained = analysis.clustering, []
    for span, mention in analysis.mentions.items():
        odds, decision = analysis.links[mention], clustering.decisions[mention]
        taken = clustering.spelled_out(mention)[0]
        shares = dict(
            zip([None, *odds], softmax(np.array([0.0, *odds.values()]), axis=0).tolist(), strict=True)
        )
        likeliest = sorted(shares, key=shares.__getitem__, reverse=True)[:_LINKS_SHOWN]
        shown = dict.fromkeys([*(other for other in likeliest if shares[other] >= _LEAST_SHOWN), taken])
        links = tuple(
            Link(other.span if other else None, shares.get(other, 0.0), other is taken) for other in shown
        )
        weights = analysis.head_weights.get(mention, np.zeros(0))[: span[1] - span[0] + 1]
        explained.append(MentionExplanation(span, links, tuple(weights.tolist()), decision.constraint))
    return Explanation(tuple(explained))
