"""Further terms of the link score, switched on by `ranker.extra_scorers`; see docs/extending.md."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

from e2e_coref.batching import Batch
from e2e_coref.layers.basic import Block
from e2e_coref.layers.spans import KeptSpans
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings
from gapcoref.data_prep.utilities.errors import SettingError


class UnknownScorer(SettingError):
    """The settings are sound, but the layer's code has not been imported."""


class Pairs(NamedTuple):
    """Each kept span with its candidate antecedents."""

    spans: Tensor  # [K, D]
    others: Tensor  # [K, C, D] the antecedents' vectors
    antecedents: Tensor  # [K, C] indices of kept spans
    kept: KeptSpans
    batch: Batch


Scorer = TypeVar("Scorer", bound=Callable[[RankerSettings, int], Block])

# A model folder holds only names, never a path to import, so loading one cannot run its author's code.
_REGISTERED: dict[str, Callable[[RankerSettings, int], Block]] = {}


def extra_scorer(name: str) -> Callable[[Scorer], Scorer]:
    """Registers a layer that is built from (settings, span size) and maps (Pairs, training) to [K, C]."""

    def register(scorer: Scorer) -> Scorer:
        _REGISTERED[name] = scorer
        return scorer

    return register


def build_extra_scorers(settings: RankerSettings, span_size: int) -> list[Block]:
    for name in settings.extra_scorers:
        if name not in _REGISTERED:
            raise UnknownScorer(
                f"ranker.extra_scorers names {name}, but no layer of that name is registered; "
                "import the module that defines it first"
            )
    return [_REGISTERED[name](settings, span_size) for name in settings.extra_scorers]
