"""Builds dataclasses from plain data with pydantic, and reports the first wrong name, type or range."""

import difflib
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from gapcoref.data_prep.utilities.errors import ModelError, SettingError

Checked = TypeVar("Checked")
_adapter: Any = cache(TypeAdapter)


def validated(
    kind: type[Checked], values: Any, key: str = "", *, extra: Literal["forbid", "ignore"] = "forbid"
) -> Checked:
    """Builds `kind` from `values`, which errors call `key`. Older files may lack a field with a default."""
    try:
        return _adapter(kind).validate_python(values, extra=extra)
    except ValidationError as error:
        # A misspelt name is also a missing one, and says more.
        first = min(error.errors(), key=lambda found: found["type"] != "unexpected_keyword_argument")
        raise _explained(first, kind, key) from error


def read_stored(kind: type[Checked], path: Path, remedy: str) -> Checked:
    """Reads a JSON file of our own. If it is damaged, the error ends with `remedy`."""
    try:
        return validated(kind, json.loads(path.read_bytes()), extra="ignore")
    except ValueError as error:
        raise ModelError(f"{path}: damaged ({error}); {remedy}") from error


def _explained(error: Mapping[str, Any], kind: Any, root: str) -> SettingError:
    steps, context = error["loc"], error.get("ctx", {})
    key = (root + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)).lstrip(".")
    match error["type"]:
        case "missing":
            return SettingError(f"the setting {key} is missing")
        case "unexpected_keyword_argument":
            for step in steps[:-1]:
                kind = get_args(kind)[0] if isinstance(step, int) else get_type_hints(kind)[step]
            return unknown_setting(key, [key.removesuffix(steps[-1]) + name for name in get_type_hints(kind)])
        case "tuple_type":
            return SettingError(f"{key} must be a list in [brackets], not {error['input']!r:.200}")
        case "value_error" if isinstance(context["error"], SettingError):
            return context["error"]
    rule = context.get("error") or error["msg"].removeprefix("Input should be ")
    return SettingError(f"{key} must be {rule}, not {error['input']!r:.200}")


def unknown_setting(key: str, known: Iterable[str]) -> SettingError:
    def likeness(candidate: str) -> float:
        leaf, other_leaf = (name.rpartition(".")[2] for name in (key, candidate))
        return (
            difflib.SequenceMatcher(None, key, candidate).ratio()
            + difflib.SequenceMatcher(None, leaf, other_leaf).ratio()
            + 0.25 * (key.partition(".")[0] == candidate.partition(".")[0])
        )

    return SettingError(f"there is no setting {key}; the nearest is {max(known, key=likeness)}")


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
