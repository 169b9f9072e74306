"""The speaker head's settings. experiments.conf explains each key."""

from dataclasses import dataclass

from e2e_coref.settings import Count, DropoutRate, Positive, Schedule
from gapcoref.data_prep.utilities.errors import SettingError


@dataclass(frozen=True)
class SpeakerSettings:
    layers: tuple[Count, ...]
    word_size: Positive
    size: Positive
    input_dropout: DropoutRate
    dropout: DropoutRate
    exchanges: bool = False

    def __post_init__(self) -> None:
        if not self.layers:
            raise SettingError("speakers.network.layers is empty; name layers of encoder.layers")


@dataclass(frozen=True)
class NovelSettings:
    train: str
    words: Positive
    teacher: str
    repeats: Positive


@dataclass(frozen=True)
class SpeakerTraining:
    network: SpeakerSettings
    train: str
    dev: str
    novels: NovelSettings
    batch_quotations: Positive
    schedule: Schedule
