"""Fills the shared task's masked `*_skel` files with the words of the OntoNotes parse trees."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.text_files import read_text, split_lines

_TOKEN = re.compile(r"\(\s*([^\s()]+)\s+([^\s()]+)\s*\)|\(\s*([^\s()]*)|\)", re.ASCII)
_WORD_COLUMN = re.compile(r"\s*(?:\S+\s+){3}(\S+)")
_EMPTIED_SENTENCE = "nullp"
"""The word that the shared task gives a sentence of which nothing is left."""


@dataclass
class _Tree:
    spoken: list[str] = field(default_factory=list)
    fluent: list[str] = field(default_factory=list)
    """Without the false starts marked EDITED, which the shared task leaves out."""


def fill_skeleton(skeleton: Path, parse: Path) -> str:
    """The text of the `*_conll` file. One parse file serves all the parts of a document."""
    lines = split_lines(read_text(skeleton))
    runs = groupby(range(len(lines)), lambda n: lines[n].strip()[:1] not in ("", "#"))
    sentences = [list(numbers) for is_sentence, numbers in runs if is_sentence]
    trees = _read_trees(parse)
    if len(trees) != len(sentences):
        raise InputError(f"this has {len(sentences)} sentences, but {parse} has {len(trees)} trees", skeleton)
    for count, (numbers, tree) in enumerate(zip(sentences, trees, strict=True), 1):
        fluent = tree.fluent or [_EMPTIED_SENTENCE]
        words = next((words for words in (fluent, tree.spoken) if len(words) == len(numbers)), None)
        if words is None:
            raise InputError(
                f"this sentence has {len(numbers)} words, but tree {count} of {parse} has {len(fluent)}; "
                "the skeletons fit OntoNotes 5.0",
                skeleton,
                numbers[0] + 1,
            )
        for number, word in zip(numbers, words, strict=True):
            if not (mask := _WORD_COLUMN.match(lines[number])):
                raise InputError("too few columns: the word should be in column 4", skeleton, number + 1)
            lines[number] = lines[number][: mask.start(1)] + word + lines[number][mask.end(1) :]
    return "\n".join(lines)


def _read_trees(path: Path) -> list[_Tree]:
    text = read_text(path)
    trees: list[_Tree] = []
    open_labels: list[str] = []
    for token in _TOKEN.finditer(text):
        tag, word, label = token.groups()
        if not open_labels:
            if token[0] == ")":
                raise InputError("this bracket closes nothing", path, text.count("\n", 0, token.start()) + 1)
            trees.append(_Tree())
        if label is not None:
            open_labels.append(label.partition("-")[0])
        elif word is None:
            open_labels.pop()
        elif tag != "-NONE-":
            trees[-1].spoken.append(word)
            if "EDITED" not in open_labels:
                trees[-1].fluent.append(word)
    if open_labels:
        raise InputError(f"tree {len(trees)} is never closed", path)
    return trees
