"""Progress bars and notes on standard error, silent until the command line turns them on."""

import logging
import sys
from typing import Any

log = logging.getLogger("gapcoref")
_SECONDS_BETWEEN_LOGGED_BARS = 30.0


def progress_bar(description: str, total: float | None, *, unit: str = "it", initial: float = 0) -> Any:
    """A tqdm bar with the time left. Use it as a context manager."""
    from tqdm import tqdm

    interactive = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        initial=initial,
        unit_scale=unit in ("B", "word"),
        disable=not log.isEnabledFor(logging.INFO),
        mininterval=0.2 if interactive else _SECONDS_BETWEEN_LOGGED_BARS,
        maxinterval=_SECONDS_BETWEEN_LOGGED_BARS,
        delay=1.0,
        smoothing=0.05,
        leave=False,
        dynamic_ncols=interactive,
    )
