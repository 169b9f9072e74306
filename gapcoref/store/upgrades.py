"""Tells a shipped model that an upgrade has replaced from a model that the user has changed.

A recipe knows a model by a mark: a checksum of its weights in a run, and of its manifest in a batch. Under
`NAMES` it also has the name of each mark that is a shipped model's.
"""

from collections.abc import Mapping
from typing import Any

from gapcoref.store.manifest import shipped_models

NAMES = "shipped_models"

# Releases 0.1.0 and 0.2.0 recorded no names. Later ones do, so this never grows.
_UNNAMED = {
    "weights 04e8bf650097": "base",
    "weights 3c2b53b1e7f9": "base",
    "weights 7e57186b0cfb": "base_open",
    "weights a55d808604dc": "base_open",
    "weights 737aa68ae0ce": "fast",
    "weights 3a1db78a5d61": "fast",
    "weights f6d45ae34653": "large",
    "weights ad85a912c334": "large",
    "27,574 bytes, checksum 7698ba13f4836a84": "base",
    "158,738 bytes, checksum cb0c752df3ebdb1b": "base",
    "26,557 bytes, checksum 48829f2fbb7061cf": "base_open",
    "157,747 bytes, checksum a9d7f7c08fec0d31": "base_open",
    "27,546 bytes, checksum c99f0a251dc2da1b": "fast",
    "168,966 bytes, checksum 8b12b5e14fd36d8f": "fast",
    "27,578 bytes, checksum a6b83f8094b67010": "large",
    "96,615 bytes, checksum 3d895088fcf49901": "large",
}


def names_of(marks: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """A recipe's `NAMES`, from the mark of each model that it uses."""
    return {NAMES: {mark: model for model, mark in marks.items() if model in shipped_models()}}


def name_of(mark: object, recipe: Mapping[str, Any]) -> str | None:
    """The name that the model of this mark was shipped under; None for a user's own."""
    return (_UNNAMED | recipe.get(NAMES, {})).get(mark) if isinstance(mark, str) else None


def as_begun(recipe: Mapping[str, Any], stored: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
    """`recipe` with the `stored` marks of shipped models that were replaced since, and their names by key."""
    names, replaced = dict(recipe.get(NAMES, {})), {}

    def restored(now: Any, begun: Any, key: str) -> Any:
        if isinstance(now, dict) and isinstance(begun, dict):
            return {own: restored(value, begun.get(own), own) for own, value in now.items()}
        if (
            now != begun
            and (name := name_of(begun, stored))
            and isinstance(now, str)
            and names.get(now) == name
        ):
            names[begun] = replaced[key] = name
            return begun
        return now

    return restored(dict(recipe), stored, "") | {NAMES: names}, replaced
