"""Small phrases for messages and tables, and text that is safe to show in a terminal."""

import re
from collections.abc import Iterable, Sequence

_MOST_NAMED = 10
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
"""A terminal would obey them, a reader may break a line at them, or UTF-8 cannot hold them."""
_CONTROLS_BUT_LAYOUT = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str]) -> str:
    every = list(names)
    rest = f" and {len(every) - _MOST_NAMED:,} more" if len(every) > _MOST_NAMED else ""
    return ", ".join(every[:_MOST_NAMED]) + rest


def number(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def between(interval: Sequence[float] | None, form: str = ".2f") -> str:
    return "-" if interval is None else f"{interval[0]:{form}} to {interval[1]:{form}}"


def one_line(text: str) -> str:
    """With a space for each line break and control character, which a terminal would obey."""
    return CONTROLS.sub(" ", text)


def without_controls(text: str) -> str:
    """For a user's own text: its lines, its tabs and its length stay."""
    return _CONTROLS_BUT_LAYOUT.sub("\N{REPLACEMENT CHARACTER}", text)


def escaped(text: str) -> str:
    """For a message: each control character but a line feed or a tab is spelled out, as in `\\x1b`."""
    return CONTROLS.sub(lambda found: found[0] if found[0] in "\n\t" else ascii(found[0])[1:-1], text)
