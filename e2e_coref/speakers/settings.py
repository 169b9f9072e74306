"""The speaker head's settings. experiments.conf explains each key."""

from dataclasses import dataclass

from e2e_coref.settings import Count, Dropout, Positive, Schedule
from gapcoref.data_prep.errors import SettingError


@dataclass(frozen=True)
class SpeakerSettings:
    layers: tuple[Count, ...]
    word_size: Positive
    size: Positive
    input_dropout: Dropout
    dropout: Dropout

    def __post_init__(self) -> None:
        if not self.layers:
            raise SettingError("speakers.network.layers is empty; name layers of encoder.layers")


@dataclass(frozen=True)
class SpeakerTraining:
    network: SpeakerSettings
    train: str
    dev: str
    batch_quotations: Positive
    schedule: Schedule
