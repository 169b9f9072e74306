"""The encoder's output on disk: one HDF5 file a document, each written atomically, so a kill loses none."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from pathlib import Path

import h5py

from e2e_coref.encoder.encoder import BAND, Encoder, EncoderInput, Encoding
from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.download import features_folder
from gapcoref.data_prep.errors import GapcorefError
from gapcoref.data_prep.grouping import groups_of
from gapcoref.data_prep.progress import log, progress_bar

_LAYOUT = 1
_WORDS_A_GROUP = 3000
_SPARE_BYTES = 200e6


class FeatureCache:
    def __init__(self, encoder: Encoder):
        self._encoder = encoder
        settings = encoder.settings
        # The size tells apart two folders that a user gave the same revision.
        size = (encoder.folder / "model.safetensors").stat().st_size
        recipe = [_LAYOUT, size, settings.name, settings.revision, settings.layers, settings.depth]
        digest = hashlib.sha256(json.dumps([*recipe, settings.window, settings.overlap]).encode())
        self.folder = features_folder() / f"{Path(settings.name).name}-{digest.hexdigest()[:12]}"

    def fill(self, inputs: Sequence[EncoderInput], description: str) -> None:
        """Encodes the texts that are not yet here."""
        missing = [text for path, text in {self._path(t): t for t in inputs}.items() if not path.exists()]
        if not missing:
            return
        self._check_disk(missing)
        words = sum(len(text.pieces.first) for text in missing)
        log.info("Encoding %s: %s words, kept for later runs.", description, f"{words:,}")
        with progress_bar(f"Encoding {description}", words, unit="word") as bar:
            for group in groups_of(missing, _WORDS_A_GROUP, lambda text: len(text.pieces.first)):
                for text, encoding in zip(group, self._encoder.encode(group), strict=True):
                    self._write(text, encoding)
                    bar.update(len(text.pieces.first))

    def read(self, text: EncoderInput) -> Encoding:
        """An entry that was deleted or damaged is made again."""
        try:
            with h5py.File(self._path(text), "r", locking=False) as file:
                return Encoding(file["vectors"][:], file["attention"][:])
        except (OSError, KeyError):
            [encoding] = self._encoder.encode([text])
            self._write(text, encoding)
            return encoding

    def _write(self, text: EncoderInput, encoding: Encoding) -> None:
        with atomic_path(self._path(text)) as partial, h5py.File(partial, "w", locking=False) as file:
            file["vectors"], file["attention"] = encoding.vectors, encoding.attention

    def _path(self, text: EncoderInput) -> Path:
        digest = hashlib.sha256()
        for array in (text.pieces.ids, text.pieces.first, text.pieces.stop, text.pronouns):
            digest.update(array.astype("<i4").tobytes() + b"|")
        return self.folder / f"{digest.hexdigest()[:32]}.h5"

    def _check_disk(self, texts: Sequence[EncoderInput]) -> None:
        encoder = self._encoder
        per_word = 2 * len(encoder.settings.layers) * encoder.architecture.width
        per_pronoun = 2 * BAND * 2 * encoder.heads
        needed = sum(per_word * len(text.pieces.first) + per_pronoun * len(text.pronouns) for text in texts)
        self.folder.mkdir(parents=True, exist_ok=True)
        if needed + _SPARE_BYTES > (free := shutil.disk_usage(self.folder).free):
            raise GapcorefError(
                f"{self.folder}: the feature cache needs {(needed + _SPARE_BYTES) / 1e9:.1f} GB and "
                f"{free / 1e9:.1f} GB are free. Free some, or set GAPCOREF_HOME to a larger disk."
            )
