"""Turns what a user names or passes as key and response into an evaluation."""

import operator
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gapcoref.data_prep.core.documents import Document, SpanCluster
from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.corpora.datasets import load
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.formats.reading import KINDS, tokenised
from gapcoref.data_prep.utilities.errors import InputError, blaming
from gapcoref.data_prep.utilities.grouping import collector_paused
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.detected_answers import answers_from_documents, answers_from_text_clusters
from gapcoref.eval.metrics.gap_scores import group_of
from gapcoref.eval.metrics.matching import Match

KeyOrResponse = str | os.PathLike[str] | Sequence[Any] | Mapping[str, Any]
"""A key or a response is a file, a folder, a dataset's name, or data in memory."""

_MOST_WORDS = 20_000_000
_ONLY_DOCUMENT = "document"


def name_of(source: KeyOrResponse) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


@collector_paused()
def contents(source: KeyOrResponse) -> Any:
    if isinstance(source, str | os.PathLike):
        return load(source)
    if isinstance(source, Mapping):
        return source
    try:
        return list(source)
    except TypeError:
        raise InputError(f"expected a path, a dataset's name, a list or a dict, but got {source!r}") from None


def _kind(data: Any) -> type | None:
    """Returns the type of the items, or None for plain lists and dicts."""
    kinds = {type(item) for item in data}
    return kinds.pop() if len(kinds) == 1 and kinds <= KINDS.keys() else None


def load_key(source: KeyOrResponse) -> Any:
    key = tokenised(contents(source))
    kind = _kind(key)
    if kind is GapAnswer:
        raise InputError(
            f"this holds {KINDS[kind]}, which cannot be a key; the key comes first, then the response",
            name_of(source),
        )
    if kind is GapExample and all(example.labels is None for example in key):
        raise InputError("the key has no A-coref and B-coref labels to score against", name_of(source))
    return key


@collector_paused()
def load_evaluation(
    key: KeyOrResponse,
    response: KeyOrResponse,
    *,
    title: str = "",
    drop_singletons: bool = False,
    match: Match = "exact",
    explain: bool = False,
) -> Evaluation:
    """Reads both sides and checks them against each other. `explain` reads saved reasons too."""
    gold, explanations = load_key(key), None
    require_fitting(gold, drop_singletons=drop_singletons, match=match)
    with blaming(name_of(response)):
        if _kind(gold) is GapExample:
            system: Any = load_answers(gold, response)
        else:
            gold, system = as_documents(gold, contents(response))
        if explain and (name := name_of(response)):
            from gapcoref.evaluating.saved_explanations import saved_explanations

            explanations = saved_explanations(Path(name), gold)
        evaluation = Evaluation(title, gold, system, explanations or {}, drop_singletons, match)
        _ = evaluation.gap_pairs if evaluation.is_gap else evaluation.document_pairs
    return evaluation


def require_fitting(
    key: Any,
    *,
    drop_singletons: bool = False,
    match: Match = "exact",
    per_document: bool = False,
    group_by: str | None = None,
) -> None:
    """Refuses an option of scoring that is for another kind of key."""
    if _kind(key) is not GapExample:
        if group_by is not None:
            raise InputError("--group-by is for GAP rows; for clusters, use --per-document")
    elif drop_singletons or match != "exact":
        flag = "--drop-singletons" if match == "exact" else "--match"
        raise InputError(f"{flag} is for clusters, but the key holds GAP rows")
    elif per_document:
        raise InputError("--per-document is for clusters; for GAP rows, use --group-by COLUMN")
    elif group_by is not None:
        group_of(key[0], group_by)


def load_answers(key: Sequence[GapExample], source: KeyOrResponse) -> list[GapAnswer]:
    response = contents(source)
    kind = _kind(response)
    if isinstance(response, Mapping):
        return [_plain_answer(id, answer) for id, answer in response.items()]
    if kind is GapAnswer or not response:
        return list(response)
    if kind is Document:
        return answers_from_documents(key, response)
    if kind is TextClusters:
        return answers_from_text_clusters(key, response)
    if kind is not GapExample:
        raise InputError("answers to GAP rows must be a dict from ID to two labels or three probabilities")
    if all(row.labels is None for row in response):
        raise InputError("the response has GAP rows with no answers in A-coref and B-coref")
    return [GapAnswer(row.id, row.labels) for row in response if row.labels is not None]


def _plain_answer(id: str, answer: Any) -> GapAnswer:
    try:
        values = [] if isinstance(answer, str) else [float(value) for value in answer]
    except (TypeError, ValueError):
        values = []
    if len(values) == 3:
        return GapAnswer.from_probabilities(str(id), (values[0], values[1], values[2]))
    if len(values) == 2 and set(values) <= {0, 1}:
        return GapAnswer(str(id), (bool(values[0]), bool(values[1])))
    raise InputError(f"the answer to {id} must be two labels or three probabilities, but is {answer!r}")


def as_documents(key: Any, response: Any) -> tuple[list[Document], list[Any]]:
    """Makes documents of both sides. Plain clusters take the other side's words, or else blank ones."""
    if (_kind(key), _kind(response)) == (Document, TextClusters):
        return key, response
    response = tokenised(response)
    for side, data in (("key", key), ("response", response)):
        if (kind := _kind(data)) and kind is not Document:
            other = "response" if side == "key" else "key"
            raise InputError(f"the {side} holds {KINDS[kind]}, but the {other} holds {KINDS[Document]}")
    texts = {document.key: document for data in (response, key) if _kind(data) for document in data}
    only_name = next(iter(texts)) if len(texts) == 1 else _ONLY_DOCUMENT
    plain = [{} if _kind(data) else _plain_clusters(data, only_name) for data in (key, response)]
    for name in (plain[0].keys() | plain[1].keys()) - texts.keys():
        ends = [end for side in plain for cluster in side.get(name, ()) for _, end in cluster]
        texts[name] = Document(name, (("",) * (max(ends, default=0) + 1),))
    gold, system = (
        data if _kind(data) else [texts[name].with_clusters(clusters) for name, clusters in side.items()]
        for data, side in zip((key, response), plain, strict=True)
    )
    return gold, system


def _plain_clusters(data: Any, only_name: str) -> dict[str, tuple[SpanCluster, ...]]:
    if isinstance(data, Mapping):
        by_name = data
    else:
        by_name = {only_name: data} if data or only_name == _ONLY_DOCUMENT else {}
    index = operator.index
    try:
        result = {
            str(name): tuple(
                tuple((index(start), index(end)) for start, end in cluster) for cluster in clusters
            )
            for name, clusters in by_name.items()
        }
    except (TypeError, ValueError):
        raise InputError(
            "clusters must be lists of (first word, last word) pairs, such as [[(0, 1), (5, 5)]], "
            "or a dict of such lists by document name"
        ) from None
    if any(end >= _MOST_WORDS for clusters in result.values() for cluster in clusters for _, end in cluster):
        raise InputError(f"a mention lies beyond word {_MOST_WORDS:,}, the most that a document can have")
    return result
