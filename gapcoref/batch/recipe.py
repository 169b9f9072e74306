"""What a batch's saved results depend on, by the names that the user knows."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from e2e_coref.precision import VARIABLE
from gapcoref import __version__
from gapcoref.batch.options import Options
from gapcoref.store.manifest import MANIFEST, find_model

_ORDER, _DIFFERENCES_SHOWN = "the order of the inputs", 10
_NAMES = {"several": "several files", "output_format": "the output's format", "precision": VARIABLE}


def recipe_of(paths: Sequence[Path], options: Options) -> dict[str, Any]:
    settings = {
        _NAMES.get(name, f"--{name.replace('_', '-')}"): value
        for name, value in asdict(options).items()
        if name != "model"
    }
    order = hashlib.sha256(ascii(list(map(str, paths))).encode()).hexdigest()[:16]
    inputs = {f"input {path}": _summary(path) for path in paths}
    return software_of(options.model) | settings | inputs | {_ORDER: order}


def software_of(model: str) -> dict[str, Any]:
    """The manifest holds the checksum of the weights, so a model may move but not change."""
    return {"gapcoref": __version__, "--model": _summary(find_model(model) / MANIFEST)}


def differences(before: Mapping[str, Any], now: Mapping[str, Any]) -> str:
    keys = [key for key in {**before, **now} if before.get(key) != now.get(key)]
    keys = [key for key in keys if key != _ORDER] or keys
    lines = [
        f"  {key}: was {json.dumps(before.get(key))}, is now {json.dumps(now.get(key))}"
        for key in keys[:_DIFFERENCES_SHOWN]
    ]
    more = len(keys) - len(lines)
    return "\n".join(lines + [f"  and {more:,} more"] * bool(more))


def _summary(path: Path) -> str:
    try:
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()[:16]
            return f"{file.tell():,} bytes, checksum {checksum}"
    except OSError:
        return "unreadable"
