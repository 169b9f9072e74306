"""Plain data to settings dataclasses, with one clear error for a wrong name, type or range."""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from gapcoref.data_prep.errors import SettingError

Settings = TypeVar("Settings")
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def build_settings(kind: type[Settings], values: Any, key: str = "") -> Settings:
    if not isinstance(values, Mapping):
        raise SettingError(f"{key} is a group of settings, not {values!r}")
    hints = get_type_hints(kind, include_extras=True)
    prefix = f"{key}." if key else ""
    for name in values.keys() - hints.keys():
        raise unknown_setting(prefix + name, [prefix + known for known in hints])
    # A setting with a default is one that older model folders lack.
    for name in hints.keys() - values.keys() - vars(kind).keys():
        raise SettingError(f"the setting {prefix}{name} is missing")
    return kind(
        **{name: _checked(hints[name], values[name], prefix + name) for name in hints if name in values}
    )


def unknown_setting(key: str, known: Iterable[str]) -> SettingError:
    def likeness(candidate: str) -> float:
        leaf, other_leaf = (name.rpartition(".")[2] for name in (key, candidate))
        return (
            difflib.SequenceMatcher(None, key, candidate).ratio()
            + difflib.SequenceMatcher(None, leaf, other_leaf).ratio()
        )

    return SettingError(f"there is no setting {key}; the nearest is {max(known, key=likeness)}")


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _checked(hint: Any, value: Any, key: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build_settings(hint, value, key)
    if origin is Annotated:
        value, (low, high) = _checked(arguments[0], value, key), arguments[1]
        if not low <= value <= high:
            rule = f"at least {low}" if math.isinf(high) else f"from {low} to {high}"
            raise SettingError(f"{key} must be {rule}, not {value}")
        return value
    if origin is Literal:
        if value not in arguments:
            raise SettingError(f"{key} must be one of {', '.join(arguments)}, not {value!r}")
        return value
    if origin is tuple:
        if not isinstance(value, list | tuple):
            raise SettingError(f"{key} must be a list in [brackets], not {value!r}")
        return tuple(_checked(arguments[0], item, f"{key}[{index}]") for index, item in enumerate(value))
    if hint is float and type(value) is int:
        return float(value)
    if not isinstance(value, hint) or (hint is int and isinstance(value, bool)):
        raise SettingError(f"{key} must be {_KINDS[hint]}, not {value!r}")
    return hint(value)
