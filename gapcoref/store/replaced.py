"""Shipped models whose names have passed to better ones. They stay, so that stopped work can be finished."""

from collections.abc import Callable

from gapcoref.data_prep.errors import warn

_EARLIER = {name: (f"{name}_frozen",) for name in ("base", "base_open", "fast", "large")}


def as_begun(model: str, began_with: Callable[[str], bool]) -> str:
    """The model that had this name when the work began."""
    for earlier in filter(began_with, _EARLIER.get(model, ())):
        warn(f"this was begun with an earlier {model}, now called {earlier}, and is finished with it")
        return earlier
    return model
