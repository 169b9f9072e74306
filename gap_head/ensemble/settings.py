"""The settings of the GAP ensemble. experiments.conf explains each key."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pydantic import StrictBool, StrictInt

from e2e_coref.settings import ENCODER_TABLE, Amount, Count, DropoutRate, NtAsgd, Positive, Schedule, between
from gapcoref.data_prep.utilities.errors import SettingError

NetworkName = Literal["attention_rnn", "cnn", "awd_lstm"]
RuleName = Literal["random", "token_distance", "topical_entity", "syntactic_distance", "parallelism"]
SystemName = Literal["ranker", "ensemble", NetworkName, RuleName]
NETWORKS, RULES = get_args(NetworkName), get_args(RuleName)


@dataclass(frozen=True)
class Training:
    batch_rows: Positive
    optimiser: Literal["adam", "nt_asgd"]
    schedule: Schedule
    nt_asgd: NtAsgd


@dataclass(frozen=True)
class ChooserSettings:
    size: Positive
    dropout: DropoutRate
    measure_dropout: DropoutRate


@dataclass(frozen=True)
class AttentionRnnSettings:
    word_size: Positive
    word_dropout: DropoutRate
    lstm_size: Positive
    dropout: DropoutRate
    training: Training


@dataclass(frozen=True)
class CnnSettings:
    feature_dropout: DropoutRate
    slot_size: Positive
    measure_size: Positive
    dropout: DropoutRate
    widths: tuple[Annotated[StrictInt, between(1, 3)], ...]
    filters: Positive
    training: Training

    def __post_init__(self) -> None:
        if not self.widths:
            raise SettingError("ensemble.cnn.widths is empty; name at least one width")


@dataclass(frozen=True)
class AwdLstmSettings:
    size: Positive
    layers: Positive
    word_dropout: DropoutRate
    weight_dropout: DropoutRate
    dropout: DropoutRate
    vocabulary: Positive
    pretraining: Training
    training: Training


@dataclass(frozen=True)
class InputSettings:
    static_vectors: str
    encoder_vectors: StrictBool
    layer: Count
    context_words: Count
    cues: StrictBool

    @property
    def reads_encoder(self) -> bool:
        return self.encoder_vectors or self.static_vectors == ENCODER_TABLE


@dataclass(frozen=True)
class EnsembleSettings:
    members: tuple[Literal[NetworkName, "funnel"], ...]
    weights: tuple[Amount, ...]
    baselines: tuple[RuleName, ...]
    inputs: InputSettings
    chooser: ChooserSettings
    attention_rnn: AttentionRnnSettings
    cnn: CnnSettings
    awd_lstm: AwdLstmSettings

    def __post_init__(self) -> None:
        if not set(self.members) & set(NETWORKS):
            raise SettingError(f"ensemble.members needs at least one of {', '.join(NETWORKS)}")
        for key, names in (("members", self.members), ("baselines", self.baselines)):
            if len(set(names)) < len(names):
                raise SettingError(f"ensemble.{key} names one of them twice")
        if self.weights and (len(self.weights) != len(self.members) or not any(self.weights)):
            raise SettingError(
                f"ensemble.weights needs one weight for each of the {len(self.members)} members, not all 0; "
                "[] fits them on the dev rows"
            )
