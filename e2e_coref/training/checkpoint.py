"""A training's whole state in one HDF5 file, replaced atomically."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import h5py

from e2e_coref.weights import Arrays
from gapcoref.data_prep.utilities.atomic import atomic_path
from gapcoref.data_prep.utilities.errors import ModelError
from gapcoref.eval.evaluation import HistoryPoint

FORMAT_VERSION = 1


@dataclass
class Progress:
    step: int = 0
    units: int = 0
    seconds: float = 0.0
    """Spent on training steps, without evaluations."""
    losses: list[float] = field(default_factory=list)
    """Since the last evaluation."""
    best_score: float | None = None
    evaluations_since_best: int = 0
    finished: bool = False
    history: list[HistoryPoint] = field(default_factory=list)
    checked_losses: list[float] = field(default_factory=list)
    """Of NT-ASGD: the dev loss at each check."""
    averaging_from: int | None = None
    """Of NT-ASGD: the step at which it was triggered."""


def save_checkpoint(path: Path, progress: Progress, groups: dict[str, Arrays]) -> None:
    with atomic_path(path) as partial, h5py.File(partial, "w", locking=False) as file:
        file.attrs["format_version"] = FORMAT_VERSION
        file["progress"] = json.dumps(asdict(progress))
        for group, arrays in groups.items():
            stored = file.create_group(f"arrays/{group}")
            for name, array in arrays.items():
                stored.create_dataset(name, data=array, fletcher32=array.ndim > 0)


def load_checkpoint(path: Path) -> tuple[Progress, dict[str, Arrays]]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{path}: a newer gapcoref wrote this checkpoint. Upgrade, or use --restart."
                )
            fields = json.loads(file["progress"][()])
            groups = {
                group: {name: array[()] for name, array in arrays.items()}
                for group, arrays in file["arrays"].items()
            }
        fields["history"] = [HistoryPoint(**point) for point in fields["history"]]
        return Progress(**fields), groups
    except (OSError, KeyError, ValueError, TypeError, RuntimeError) as error:
        raise ModelError(
            f"{path}: the checkpoint is damaged ({error}). Use --restart to begin again."
        ) from error
