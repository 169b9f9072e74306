"""The settings of GAP fine-tuning. experiments.conf explains each key."""

from dataclasses import dataclass
from typing import Literal

from e2e_coref.settings import Amount, Count, DropoutRate, Positive, Schedule, Share
from gapcoref.data_prep.utilities.errors import SettingError


@dataclass(frozen=True)
class FunnelSettings:
    input: Literal["evidence", "clusters"]
    cluster_offsets: Positive
    layer: Count
    sizes: tuple[Positive, ...]
    dropouts: tuple[DropoutRate, ...]
    input_dropout: DropoutRate

    def __post_init__(self) -> None:
        if len(self.sizes) != len(self.dropouts):
            raise SettingError("gap.funnel.sizes and gap.funnel.dropouts must be equally long")


@dataclass(frozen=True)
class RankerTuning:
    loss_weight: Amount
    replay: Amount
    blend: Share
    schedule: Schedule
    adapter_learning_rate: Amount = 0.0


@dataclass(frozen=True)
class WideSettings:
    share: Share
    penalty: Amount


@dataclass(frozen=True)
class GapSettings:
    train: str
    dev: str
    folds: Count
    ranker: RankerTuning
    funnel: FunnelSettings
    relevance: Share
    wide: WideSettings
    doubt: DropoutRate
    batch_rows: Positive
    schedule: Schedule
    rescoring_weights: tuple[Amount, ...]
    swapped_twins: bool = False
    renamed_twins: bool = False

    def __post_init__(self) -> None:
        if self.folds == 1:
            raise SettingError("gap.folds is 0 for none, or at least 2")
        if not self.rescoring_weights:
            raise SettingError("gap.rescoring_weights is empty; [0] switches rescoring off")
