"""Non-monotonically triggered averaged SGD (Merity et al. 2018): when the averaging of weights begins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from e2e_coref.settings import Amount, Count, Positive


@dataclass(frozen=True)
class NtAsgd:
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
