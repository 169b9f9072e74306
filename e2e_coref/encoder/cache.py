"""The encoder's output on disk: one HDF5 file a document, each written atomically, so a kill loses none."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

from e2e_coref.encoder.subwords import EncoderInput
from e2e_coref.settings import EncoderSettings
from gapcoref.data_prep.corpora.download import features_folder
from gapcoref.data_prep.utilities.atomic import atomic_path
from gapcoref.data_prep.utilities.errors import GapcorefError

_LAYOUT = 2
_SPARE_BYTES = 200e6


class Encoding(NamedTuple):
    """Always float16, so that a model gives the same answer with and without the cache."""

    vectors: np.ndarray  # [N, L, D] the mean of each word's subwords
    attention: np.ndarray  # [P, B, 2H] what the pronoun pays each word; then the most that the word pays it
    states: np.ndarray = np.zeros(
        (0, 0), np.float16
    )  # [subwords, D] if asked for: every window's, end to end


class FeatureCache:
    def __init__(self, settings: EncoderSettings, checksums: dict[str, str], *variant: object):
        recipe = [_LAYOUT, checksums, settings.layers, settings.depth, settings.window, settings.overlap]
        digest = hashlib.sha256(json.dumps([*recipe, *variant]).encode())
        self.folder = features_folder() / f"{Path(settings.name).name}-{digest.hexdigest()[:12]}"

    def missing(self, inputs: Sequence[EncoderInput]) -> list[EncoderInput]:
        return [text for path, text in {self._path(t): t for t in inputs}.items() if not path.exists()]

    def read(self, text: EncoderInput) -> Encoding | None:
        """None for an entry that is absent or damaged."""
        try:
            with h5py.File(self._path(text), "r", locking=False) as file:
                return Encoding(*(file[name][:] for name in Encoding._fields))
        except (OSError, KeyError):
            return None

    def write(self, text: EncoderInput, encoding: Encoding) -> Encoding:
        with atomic_path(self._path(text)) as partial, h5py.File(partial, "w", locking=False) as file:
            file.update(encoding._asdict())
        return encoding

    def _path(self, text: EncoderInput) -> Path:
        digest = hashlib.sha256()
        for array in (text.subwords.ids, text.subwords.first, text.subwords.stop, text.pronouns):
            digest.update(array.astype("<i4").tobytes() + b"|")
        return self.folder / f"{digest.hexdigest()[:32]}.h5"

    def require_room(self, needed: int) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if needed + _SPARE_BYTES > (free := shutil.disk_usage(self.folder).free):
            raise GapcorefError(
                f"{self.folder}: the feature cache needs {(needed + _SPARE_BYTES) / 1e9:.1f} GB and "
                f"{free / 1e9:.1f} GB are free. Free some, or set GAPCOREF_HOME to a larger disk."
            )
