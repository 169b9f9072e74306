"""Word vectors from a GloVe or Turian text file: a word and its numbers on each line."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gapcoref.data_prep.utilities.errors import InputError

_ENDS_IN_A_NUMBER = re.compile(r" -?\d+(\.\d+)?(e-?\d+)?$")


class VectorFile:
    """Looks a word up as written, then in lower case. An unknown word is all zeros."""

    def __init__(self, path: Path):
        if not path.is_file():
            raise InputError("no such file of word vectors (see the setting static_vectors)", path)
        self.size = 0
        self._vectors: dict[str, np.ndarray] = {}
        with path.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
            for number, line in enumerate(lines, 1):
                fields = line.replace("\t", " ").rstrip(" \r\n").split(" ")
                is_word2vec_header = number == 1 and len(fields) == 2 and "".join(fields).isdigit()
                if fields != [""] and not is_word2vec_header:
                    self._add(fields, path, number)
        if not self._vectors:
            raise InputError("the file holds no word vectors", path)

    def _add(self, fields: list[str], path: Path, number: int) -> None:
        self.size = self.size or len(fields) - 1
        # Counted from the right, because a few of GloVe's words contain spaces.
        word, numbers = " ".join(fields[: -self.size]), fields[-self.size :]
        try:
            vector = np.array(numbers, np.float32)
        except ValueError:
            vector = np.array([np.nan])
        if not word or _ENDS_IN_A_NUMBER.search(word) or not np.isfinite(vector).all():
            raise InputError(f"expected a word and {self.size or 'its'} numbers", path, number)
        self._vectors.setdefault(word, (vector / (np.linalg.norm(vector) or 1)).astype(np.float16))

    def look_up(self, words: Sequence[str]) -> np.ndarray:
        unknown = np.zeros(self.size, np.float16)
        rows = [self._vectors.get(word, self._vectors.get(word.lower(), unknown)) for word in words]
        return np.array(rows, np.float32).reshape(len(words), self.size)
