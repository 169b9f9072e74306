"""The settings of the tagger and the parser. experiments.conf explains each key."""

from dataclasses import dataclass

from pydantic import StrictBool

from e2e_coref.settings import Count, DropoutRate, Positive, Schedule, Share
from gapcoref.data_prep.utilities.errors import SettingError


@dataclass(frozen=True)
class TaggerSettings:
    layers: tuple[Count, ...]
    size: Positive
    convolutions: Count
    span_size: Positive
    input_dropout: DropoutRate
    dropout: DropoutRate
    capitals: StrictBool = False

    def __post_init__(self) -> None:
        if not self.layers:
            raise SettingError(
                "the network.layers of the tagger or parser is empty; name layers of encoder.layers"
            )


@dataclass(frozen=True)
class TaggedCorpus:
    train: str
    dev: str
    share: Share
    short_texts: Share


@dataclass(frozen=True)
class TaggerTraining:
    network: TaggerSettings
    corpora: tuple[TaggedCorpus, ...]
    lower_case: Share
    more_her: StrictBool
    batch_words: Positive
    schedule: Schedule


@dataclass(frozen=True)
class ParserTraining:
    network: TaggerSettings
    train: str
    dev: str
    share: Share
    short_texts: Share
    lower_case: Share
    batch_words: Positive
    schedule: Schedule
