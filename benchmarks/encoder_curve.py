"""Speed against F1 for narrower and shallower encoders, to choose one before training a model on it.

The F1 is of a linear model on the pronoun's attention alone, over five folds of gap:development with the
spans given. The speed is of the int8 encoder alone. Run it on an idle machine.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.ranker import Ranker
from e2e_coref.settings import EncoderSettings
from gap_head.evidence import attention_between
from gap_head.questions import prepare_rows
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora import datasets
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.training.experiments import load_experiment

FOLDS, WEIGHT_DECAY, TIMED_ROWS, NEITHER = 5, 50, 40, 2
BASE, FAST = load_experiment("base"), load_experiment("fast")
MINILM = replace(
    FAST.encoder,
    name="sentence-transformers/all-MiniLM-L12-v2",
    revision="a50ef00143b4d5391434df20ae11632588ac25be",
)
DEPTHS = {BASE.encoder: (4, 6, 8, 12), FAST.encoder: (6, 8, 9), MINILM: (9,)}


def attention_features(settings: EncoderSettings, examples: list[GapExample]) -> np.ndarray:
    """[rows, A and B, kinds, layers, heads]"""
    ranker, found = Ranker(Encoder(settings, cache=True), BASE.ranker), []
    for row in prepare_rows(ranker, examples, "gap:development"):
        text, pronoun, candidates, _ = row.question
        [features] = ranker.reader.read([text])
        band = features.attention[np.searchsorted(features.pronouns, pronoun[0])]
        found.append(attention_between(band, pronoun, candidates))
    return np.reshape(found, (len(examples), 2, 4, settings.depth, -1))


def log_shares(weights: np.ndarray, features: np.ndarray) -> np.ndarray:
    return log_softmax(np.pad(features @ weights[:-1] + weights[-1], [(0, 0), (0, 1)]), axis=1)


def loss_and_slope(
    weights: np.ndarray, features: np.ndarray, outcomes: np.ndarray
) -> tuple[float, np.ndarray]:
    logs, truth = log_shares(weights, features), np.eye(3)[outcomes]
    errors = (np.exp(logs) - truth)[:, :NEITHER]
    slope = np.einsum("rc,rcf->f", errors, features) + 2 * WEIGHT_DECAY * weights[:-1]
    return -(logs * truth).sum() + WEIGHT_DECAY * weights[:-1] @ weights[:-1], np.append(slope, errors.sum())


def probe_f1(features: np.ndarray, outcomes: np.ndarray) -> float:
    features = features.reshape(len(outcomes), 2, -1)
    features = (features - features.mean((0, 1))) / (features.std((0, 1)) + 1e-6)
    picks, fold_of = np.empty_like(outcomes), np.arange(len(outcomes)) % FOLDS
    for held_out in (fold_of == fold for fold in range(FOLDS)):
        start, seen = np.zeros(features.shape[2] + 1), (features[~held_out], outcomes[~held_out])
        weights = minimize(loss_and_slope, start, seen, method="L-BFGS-B", jac=True).x
        picks[held_out] = log_shares(weights, features[held_out]).argmax(axis=1)
    right = np.sum((picks == outcomes) & (outcomes != NEITHER))
    return 200 * right / (np.sum(picks != NEITHER) + np.sum(outcomes != NEITHER))


def words_a_second(settings: EncoderSettings, examples: list[GapExample]) -> float:
    encoder = Encoder(settings, precision="int8")
    inputs = [encoder.prepare(tokenise(example.text).document) for example in examples]
    encoder.encode(inputs[:1])
    started = time.perf_counter()
    encoder.encode(inputs)
    return sum(len(example.text.split()) for example in examples) / (time.perf_counter() - started)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--rows", type=int, default=1000)
examples = datasets.load_examples("gap:development")[: parser.parse_args().rows]
outcomes = np.array([[*(example.labels or ()), True].index(True) for example in examples])

print("| Encoder | Layers | Words a second | Probe F1 |\n|---|---|---|---|")
for settings, depths in DEPTHS.items():
    features = attention_features(settings, examples)
    for depth in depths:
        speed = words_a_second(replace(settings, depth=depth, layers=(depth - 1,)), examples[:TIMED_ROWS])
        f1 = probe_f1(features[:, :, :, :depth], outcomes)
        print(f"| {settings.name} | {depth} | {speed:,.0f} | {f1:.1f} |", flush=True)
