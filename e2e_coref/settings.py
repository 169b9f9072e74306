"""The settings of the encoder, the span ranker and the trainer. experiments.conf explains each key.

A setting that a later release adds takes a default here: the value that older models and runs had in effect.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, StrictBool, StrictFloat, StrictInt

from gapcoref.data_prep.utilities.errors import SettingError


def between(low: float, high: float = math.inf) -> AfterValidator:
    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"at least {low}" if math.isinf(high) else f"from {low} to {high}")
        return value

    return AfterValidator(check)


Positive = Annotated[StrictInt, between(1)]
Count = Annotated[StrictInt, between(0)]
Amount = Annotated[StrictFloat, between(0)]
Share = Annotated[StrictFloat, between(0, 1)]
DropoutRate = Annotated[StrictFloat, between(0, 0.99)]

ENCODER_TABLE = "encoder"
"""Among `static_vectors`, the encoder's own input table."""


@dataclass(frozen=True)
class EncoderSettings:
    name: str
    revision: str
    depth: Positive
    layers: tuple[Count, ...]
    window: Annotated[StrictInt, between(16)]
    overlap: Count
    adapter_layers: tuple[Positive, ...] = ()
    adapter_rank: Count = 0

    def __post_init__(self) -> None:
        if not self.layers or max(self.layers) > self.depth:
            raise SettingError(
                f"encoder.layers must name layers up to encoder.depth ({self.depth}), not {list(self.layers)}"
            )
        if self.overlap > self.window // 2:
            raise SettingError(f"encoder.overlap is at most half of encoder.window, not {self.overlap}")
        layers = self.adapter_layers
        if self.adapter_rank and not (
            layers and max(layers) <= self.depth and len(set(layers)) == len(layers)
        ):
            raise SettingError(
                f"encoder.adapter_layers must name layers up to encoder.depth ({self.depth}), once each, "
                f"not {list(layers)}; encoder.adapter_rank=0 switches adapters off"
            )


@dataclass(frozen=True)
class RankerSettings:
    static_vectors: tuple[str, ...]
    char_cnn: StrictBool
    char_size: Positive
    char_widths: tuple[Annotated[StrictInt, between(1, 16)], ...]
    char_filters: Positive
    language_model: StrictBool
    layer_mix: Literal["scalar", "per_feature"]
    word_size: Count
    word_dropout: DropoutRate
    lstm_layers: Count
    lstm_size: Positive
    lstm_dropout: DropoutRate
    max_span_width: Positive
    head_attention: Literal["ffnn", "linear", "off"]
    head_over: Literal["words", "static"]
    span_size: Count
    mention_depth: Positive
    spans_per_word: Annotated[StrictFloat, between(0.01, 30)]
    prune_crossing: StrictBool
    coarse_to_fine: StrictBool
    max_antecedents: Positive
    refinements: Count
    refine_all_scores: StrictBool
    ffnn_depth: Positive
    ffnn_size: Positive
    ffnn_dropout: DropoutRate
    feature_size: Positive
    genres: tuple[str, ...]
    speakers: StrictBool
    match_features: StrictBool
    pronoun_attention: StrictBool
    extra_scorers: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.char_cnn and not self.char_widths:
            raise SettingError("ranker.char_widths is empty; to switch it off set ranker.char_cnn=false")
        lexical = self.static_vectors or self.char_cnn
        if not lexical and not self.language_model:
            raise SettingError("ranker needs one of static_vectors, char_cnn and language_model")
        if not lexical and self.head_over == "static":
            raise SettingError("ranker.head_over=static needs ranker.static_vectors or ranker.char_cnn")

    @property
    def reads_attention(self) -> bool:
        return self.language_model and self.pronoun_attention


@dataclass(frozen=True)
class Schedule:
    epochs: Count
    learning_rate: Amount
    decay: Literal["linear", "exponential"]
    warmup: Share
    weight_decay: Amount
    clip_norm: Amount
    averaging: Annotated[StrictFloat, between(0, 0.99999)]
    evaluate_every: Positive
    patience: Count
    max_minutes: Amount
    checkpoint_seconds: Amount


@dataclass(frozen=True)
class NtAsgd:
    """Non-monotonically triggered averaged SGD (Merity et al. 2018): when the averaging of weights begins."""

    learning_rate: Amount
    check_steps: Count
    checks: Positive
    compare_with: Literal["last", "earlier"]

    def triggers(self, before: Sequence[float], loss: float) -> bool:
        """`before` holds the dev loss of each earlier check.

        The printed algorithm compares with the last `checks` of them, and its authors' code with the rest.
        """
        if len(before) <= self.checks:
            return False
        return loss > min(before[-self.checks :] if self.compare_with == "last" else before[: -self.checks])


@dataclass(frozen=True)
class Corpus:
    train: str
    dev: str
    scheme: Literal["ontonotes", "litbank", "auto"]
    extra_mentions: str
    teacher: str = ""
    words: Count = 0
    snippets: StrictBool = False


@dataclass(frozen=True)
class TrainingSettings:
    corpora: tuple[Corpus, ...]
    batch_words: Positive
    crop_sentences: Count
    mention_loss: Amount
    coarse_loss: Amount
    hide_genre: Share
    schedule: Schedule
    adapter_learning_rate: Amount = 0.0006
    excerpts: Share = 0.0
    mixed_precision: StrictBool = False
    gap_share: Share = 0.0
