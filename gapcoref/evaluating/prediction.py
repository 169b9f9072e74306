"""What `predict` and `evaluate` are asked, and a model's response to it, with reasons for the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

import numpy as np

from e2e_coref.mentions.given import check_density
from e2e_coref.ops import softmax
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora import datasets
from gapcoref.data_prep.english.heads import with_heads
from gapcoref.data_prep.formats.reading import tokenised
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.progress import progress_bar
from gapcoref.eval.evaluation import Evaluation, Explanation, Link, MentionExplanation
from gapcoref.store.fingerprints import Records
from gapcoref.store.manifest import Manifest, read_any_manifest

if TYPE_CHECKING:  # A request is checked before any network's slow import.
    from gap_head.answering import Analysis, Answerer, Spans
    from gapcoref.model import Model

_LINKS_SHOWN = 5
_LEAST_SHOWN = 0.005


class PredictionJob(NamedTuple):
    model: Manifest
    records: Records
    is_gap: bool
    spans: "Spans"
    scheme: str | None
    """None where neither a flag nor a dataset's name says."""
    mentions: Literal["detected", "given"]
    cache_as: str | None
    """Only named datasets are cached: they are read again and again, and a user's files may be huge."""

    def run(self, *, explain: bool) -> Evaluation:
        from gapcoref.store.models import load_any_model

        return predict(
            load_any_model(self.model.folder, cache=bool(self.cache_as)),
            self.records,
            spans=self.spans,
            scheme=self.scheme,
            mentions=self.mentions,
            cache_as=self.cache_as,
            explain=explain,
        )


def read_job(
    source: str,
    model: str,
    spans: "Spans | None",
    scheme: str | None,
    mentions: Literal["detected", "given"],
    *,
    need_clusters: bool = True,
) -> PredictionJob:
    """Reads the input, and refuses a flag or a model that does not fit it."""
    records = tokenised(datasets.load(source, need_clusters=need_clusters))
    if not isinstance(records[0], Document | GapExample):
        raise InputError("this is a system's output; a corpus or GAP rows are needed here", source)
    is_gap = isinstance(records[0], GapExample)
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
        datasets.require_words(records, source)
    if named := source if datasets.is_dataset_name(source) else None:
        scheme = scheme or ("litbank" if named.startswith("litbank:") else "ontonotes")
    manifest = able_model(model, is_gap=is_gap, spans=spans)
    return PredictionJob(manifest, records, is_gap, spans or "given", scheme, mentions, named)


def able_model(model: str, *, is_gap: bool, spans: str | None) -> Manifest:
    """Reads the model's manifest, and refuses a model that cannot answer such an input."""
    manifest = read_any_manifest(model)
    if (system := manifest.system) != "ranker" and not is_gap:
        cause = "only answers GAP rows; documents need a span-ranking model, such as base"
        raise InputError(f"the {system} model {cause}", model)
    if spans == "detected" and system != "ranker" and not manifest.is_rule:
        raise InputError(
            f"the {system} model reads A and B, so it cannot answer with --spans detected", model
        )
    return manifest


def predict(
    model: "Answerer",
    records: Records,
    *,
    title: str = "",
    spans: "Spans" = "given",
    scheme: str | None = "ontonotes",
    mentions: Literal["detected", "given"] = "detected",
    cache_as: str | None = None,
    explain: bool = False,
) -> Evaluation:
    """Gives the model's response, with `records` as its key. Without a `scheme` it answers in its own.

    With `cache_as`, a name to show, a model that was loaded with its cache fills that first.
    """
    if isinstance(records[0], GapExample):
        examples = cast(Sequence[GapExample], records)
        if cache_as:
            model.fill_cache(examples, cache_as)
        if explain:
            return Evaluation(title, records, *model.explain(examples, spans))
        return Evaluation(title, records, model.answer(examples, spans))

    model = cast("Model", model)  # `able_model` has refused the others.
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
    return Evaluation(title, records, response, explanations)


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
