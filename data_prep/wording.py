"""Small phrases for messages and tables."""

import re
from collections.abc import Iterable, Sequence

_MOST_NAMED = 10
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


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
    return _CONTROLS.sub(" ", text)
