"""HOCON to plain data. pyhocon only parses: its includes skip files silently, and its substitutions hang."""

import glob
import os
import re
import warnings
from pathlib import Path
from typing import Any

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.text_files import read_text

with warnings.catch_warnings(action="ignore"):  # pyhocon calls pyparsing by its older names.
    from pyhocon import ConfigFactory, ConfigTree
    from pyhocon.config_tree import ConfigSubstitution, ConfigValues, NoneValue

_MOST_STEPS = 20_000
"""Some cycles grow wide and not deep."""
_INCLUDE = re.compile(
    r'"""(?s:.*?)"""|"(?:\\.|[^"\\\n])*"|(?:#|(?<!:)//).*'  # Quoted text and comments hold no includes.
    r'|(?i:\binclude)[ \t]*(?:\w+[ \t]*\([ \t]*)*"(?P<name>[^"\n]*)"[ \t)]*'
)


def with_includes(path: Path, within: tuple[Path, ...] = ()) -> str:
    """The file's text, with that of each file that it includes in its place."""
    text = read_text(path).replace("\r\n", "\n")
    try:  # Alone, so that an error names its file and line.
        _parse(_INCLUDE.sub(lambda match: match[0] if match["name"] is None else "included = 1", text))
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


def plain_data(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    root = _parse(text)
    try:
        return _Substituter(root).plain(root)
    except RecursionError:
        raise ValueError("a value contains itself; check its ${...} for a cycle") from None


def _parse(text: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ConfigFactory.parse_string(text, resolve=False)
    except Exception as error:  # pyhocon raises its own errors, pyparsing's and built-in ones.
        raise ValueError(re.sub(r"\s*\((at char|line)[^)]*\)", "", str(error))[:200]) from error


class _Substituter:
    def __init__(self, root: Any):
        self._root, self._opening, self._steps = root, set[int](), 0

    def plain(self, node: Any) -> Any:
        node = self._opened(node)
        if isinstance(node, dict):
            present = ((key, child) for key, child in node.items() if self._opened(child) is not None)
            return {key.strip('"'): self.plain(child) for key, child in present}
        if isinstance(node, list):
            return [self.plain(child) for child in node if self._opened(child) is not None]
        if isinstance(node, NoneValue):
            return None
        return node if isinstance(node, int | float) else str(node)

    def _opened(self, node: Any) -> Any:
        """The node with its own substitutions made, though not its children's. None if it is absent."""
        if not isinstance(node, ConfigValues):
            return node
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise RecursionError
        if id(node) in self._opening:  # A self-reference means the key's earlier value.
            return self._opened(node.overridden_value)
        self._opening.add(id(node))
        parts = [part for part in map(self._part, node.tokens) if part is not None]
        earlier = self._opened(node.overridden_value)
        self._opening.remove(id(node))
        if not parts:
            return earlier
        if all(isinstance(part, dict) for part in parts):
            return _merged([earlier, *parts] if isinstance(earlier, dict) else parts)
        if all(isinstance(part, list) for part in parts):
            return [item for part in parts for item in part]
        if any(isinstance(part, dict | list) for part in parts):
            raise ValueError(f"{node.key} joins values of different kinds")
        return ConfigValues(parts, "", 0).transform()

    def _part(self, token: Any) -> Any:
        if not isinstance(token, ConfigSubstitution):
            return self._opened(token)
        found = self._root
        for key in ConfigTree.parse_key(token.variable):
            found = self._opened(dict.get(found, key)) if isinstance(found, dict) else None
        found = os.environ.get(token.variable) if found is None else found
        if found is None and not token.optional:
            raise ValueError(f"${{{token.variable}}} is not defined, or is defined by itself")
        is_last = token is token.parent.tokens[-1]
        return found if is_last or isinstance(found, dict | list | None) else f"{found}{token.ws}"


def _merged(groups: list[dict[str, Any]]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for group in groups:
        for key, child in group.items():
            later = ConfigValues([child], "", 0)
            later.overridden_value, merged[key] = merged.get(key), later
    return merged
