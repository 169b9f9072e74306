"""Progress bars and notes on standard error, silent until the command line turns them on."""

import logging
import sys
from typing import Any

log = logging.getLogger("gapcoref")
_SECONDS_BETWEEN_LOGGED_BARS = 30.0


class _PlainLines:
    """In a log file a bar cannot redraw itself, so each state of it is a line."""

    def write(self, text: str) -> None:
        if text.strip():
            sys.stderr.write(f"{text.strip()}\n")

    def flush(self) -> None:
        sys.stderr.flush()


def progress_bar(description: str, total: float | None, *, unit: str = "it", initial: float = 0) -> Any:
    """A tqdm bar with the time left. Use it as a context manager."""
    from tqdm import tqdm

    interactive = sys.stderr.isatty()
    return tqdm(
        desc=description,
        total=total,
        file=sys.stderr if interactive else _PlainLines(),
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
