"""Fits the confidence of a model's rewriting, and its default threshold, on documents that it never saw."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.datasets import load_documents
from gapcoref.data_prep.english.heads import head_of
from gapcoref.data_prep.english.words import DETERMINERS, THIRD_PERSON
from gapcoref.data_prep.text.tokenising import spell_out
from gapcoref.data_prep.utilities.progress import log
from gapcoref.model import EditCalibration
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.resolver import load
from gapcoref.resolving.results import Resolution
from gapcoref.rewriting.confidence import SIGNED
from gapcoref.rewriting.rewriter import Change, MentionIndex, Rewriter
from gapcoref.rewriting.selection import chosen_changes
from gapcoref.store.fingerprints import summary, warn_if_trained_on
from gapcoref.store.manifest import read_manifest, write_manifest
from gapcoref.store.own_data import is_public, note_confidence_dev, read_own_data
from gapcoref.training.data import locate, warn_of_test_splits
from gapcoref.training.experiments import Experiment

_FEWEST_PRONOUNS = 100
_PENALTY = 3.0
"""A dev set has only a few dozen wrong edits, so the fit is drawn towards the ranker's own odds."""


class HeldOut(NamedTuple):
    key: Document
    result: Resolution


def fit_confidence(experiment: Experiment, model: Path) -> None:
    """Writes the fit into the manifest in `model`, unless it is there already."""
    settings, manifest = experiment.rewriting, read_manifest(model)
    source = settings.dev or next((own.dev for own in experiment.training.corpora if own.dev), "")
    warn_of_test_splits(settings.dev)
    keys = [own for own in load_documents(locate(source)) if own.words] if source else []
    if sum(word.lower() in THIRD_PERSON for key in keys for word in key.words) < _FEWEST_PRONOUNS:
        log.info(
            "Rewriting keeps its confidence, as a fit needs dev data with %d pronouns.", _FEWEST_PRONOUNS
        )
        return
    # The checksum of a user's own files lies beside the model, which may be shared.
    public, private = (summary(keys), "") if is_public(source) else ("own documents", summary(keys))
    fitted_on = f"{manifest.weights_mark}, {public}, precision {settings.precision}"
    stored = manifest.fields["tuned"].get("rewriting", {}).get("fitted_on")
    if stored == fitted_on and read_own_data(model).confidence_dev == private:
        return
    warn_if_trained_on(manifest.trained_on, keys, "the confidence of its edits will be too high")
    log.info("Fitting the confidence of rewriting on %s.", source)
    calibration = calibrated(resolved(keys, model), settings.precision)
    log.info("Its default threshold is %.2f.", calibration.threshold)
    tuned = manifest.fields["tuned"] | {"rewriting": asdict(replace(calibration, fitted_on=fitted_on))}
    write_manifest(manifest.folder, manifest.fields | {"tuned": tuned})
    note_confidence_dev(model, private)


def resolved(keys: Sequence[Document], model: str | Path) -> list[HeldOut]:
    """The model gets their words, sentences and paragraphs but, as with raw text, no genre or speakers."""
    bare = (
        Document(own.name, own.sentences, space_after=own.space_after, paragraph_starts=own.paragraph_starts)
        for own in keys
    )
    passages = (Passage(*spell_out(own), own.words) for own in bare)
    return list(map(HeldOut, keys, load(model).resolve_many(passages)))  # type: ignore[arg-type]


def calibrated(documents: Sequence[HeldOut], precision: float) -> EditCalibration:
    """A logistic regression on every possible edit, and the least threshold that reaches `precision`.

    The edits must reach it both by their labels and by their confidence. Those of `every` are counted, since
    the default's are so few that two sure errors could leave no threshold at all.
    """
    changes = [pair for own in documents for pair in judged(own)]
    if not changes:
        return EditCalibration()
    names = list(changes[0][0].features)
    features = np.array([list(change.features.values()) for change, _ in changes], float)
    signs = np.array([2 * is_right - 1 for _, is_right in changes])
    prior = np.array([EditCalibration().coefficients.get(name, 0) for name in names])

    def loss(weights: np.ndarray) -> float:
        return _PENALTY * np.square(weights - prior).sum() - log_expit(signs * (features @ weights)).sum()

    best = minimize(loss, prior, bounds=[(None if name in SIGNED else 0, None) for name in names]).x
    fitted = EditCalibration(dict(zip(names, best.round(3).tolist(), strict=True)), 0)
    made = [
        (change.confidence, is_right(own.key, index, change))
        for own in documents
        for index, change in chosen_changes(rewriter_of(own.result, fitted), 0, phrases=False, every=True)
    ]
    confidences, labels = np.array(sorted(made, reverse=True), float).reshape(-1, 2).T
    counts = np.arange(1, len(made) + 1)
    # One more wrong edit is counted, since the lowest threshold that passes has had some luck.
    passes = np.minimum(confidences.cumsum() / counts, labels.cumsum() / (counts + 1)) >= precision
    passes &= np.diff(confidences, append=-1) < 0  # A threshold cannot part equal confidences.
    return replace(fitted, threshold=float(confidences[passes].min(initial=1)))


def rewriter_of(result: Resolution, calibration: EditCalibration) -> Rewriter:
    return Rewriter(
        result._rewriter(False).text, replace(result._annotations, calibration=calibration), speakers=False
    )


def judged(own: HeldOut) -> Iterator[tuple[Change, bool]]:
    rewriter = own.result._rewriter(False)
    for index, change in (rewriter.pronouns | rewriter.descriptions).items():
        yield change, is_right(own.key, index, change)


def is_right(key: Document, index: MentionIndex, change: Change) -> bool:
    """Whether a mention of the true cluster has the words that are put in, with its head or just after it."""
    first, last = change.antecedent.expression.span
    words = {word.lower() for word in key.words[first : last + 1]} - DETERMINERS - THIRD_PERSON
    spans = {index.span, (index.span[0], index.span[1] - 1)}
    cluster = next((own for own in key.clusters if not spans.isdisjoint(own)), ())
    return any(
        (key.words[head := head_of(span, key)].lower() in words or head == first - 1)
        and words <= set(key.text_of(span).lower().split())
        for span in set(cluster) - spans
    )
