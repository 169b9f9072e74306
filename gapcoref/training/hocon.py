"""HOCON to plain data. Includes are read here, as pyhocon's skip a missing file silently and fetch URLs."""

import glob
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text

with warnings.catch_warnings(action="ignore"):  # pyhocon calls pyparsing by its older names.
    from pyhocon import ConfigFactory

_INCLUDE = re.compile(
    r'"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|(?:#|(?<!:)//).*'  # Quoted text and comments hold no includes.
    r'|(?i:\binclude)[ \t]*(?:\w+[ \t]*\([ \t]*)*"(?P<name>[^"\n]*)"[ \t)]*'
)


def with_includes(path: Path, within: tuple[Path, ...] = ()) -> str:
    """The file's text, with that of each file that it includes in its place."""
    text = read_text(path).replace("\r\n", "\n")
    try:  # Alone, so that an error names its file and line.
        alone = _INCLUDE.sub(lambda match: match[0] if match["name"] is None else "included = 1", text)
        with _as_value_errors():
            ConfigFactory.parse_string(alone, resolve=False)
    except ValueError as error:
        raise InputError(
            f"not valid HOCON: {error}", path, getattr(error.__cause__, "lineno", 0) or None
        ) from error

    def included(match: re.Match[str]) -> str:
        if (name := match["name"]) is None:
            return match[0]
        line = text.count("\n", 0, match.start()) + 1
        files = [path.parent / file for file in sorted(glob.glob(name, root_dir=path.parent, recursive=True))]  # noqa: PTH207
        if not files:
            raise InputError(f"cannot include {name}: there is no such file beside this one", path, line)
        if any(file.samefile(outer) for file in files for outer in (*within, path)):
            raise InputError(f"cannot include {name}: it would include itself", path, line)
        return "\n".join(with_includes(file, (*within, path)) for file in files) + "\n"

    return re.sub(r"(?s)\A((?:\s|#[^\n]*\n|//[^\n]*\n)*)\{(.*)\}", r"\1\2", _INCLUDE.sub(included, text))


def plain_data(text: str, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """The text merged over `earlier`, to which it may refer. Raises ValueError."""
    with _as_value_errors():
        merged = ConfigFactory.parse_string(text, resolve=False).with_fallback(
            ConfigFactory.from_dict(earlier or {}, root=True)
        )
        return dict(merged.as_plain_ordered_dict())


@contextmanager
def _as_value_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except RecursionError:
        raise ValueError("a value contains itself; check its ${...} for a cycle") from None
    except Exception as error:  # pyhocon raises its own errors, pyparsing's and built-in ones.
        raise ValueError(re.sub(r":?\s*\((at char|line)[^)]*\)", "", str(error))[:200]) from error
