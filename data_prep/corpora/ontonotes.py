"""Prepares a user's own CoNLL-2012 data as the datasets `ontonotes:train`, `:dev` and `:test`.

The shared task's `*_skel` files have their words masked; those come from the LDC's parse trees.
"""

import re
import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.download import corpus_folder
from gapcoref.data_prep.formats.conll import format_conll, parse_conll
from gapcoref.data_prep.formats.reading import files_below, read_documents
from gapcoref.data_prep.utilities.atomic import atomic_folder
from gapcoref.data_prep.utilities.errors import InputError, blaming, warn
from gapcoref.data_prep.utilities.progress import progress_bar
from gapcoref.data_prep.utilities.text_files import read_text, split_lines

PUBLISHED_COUNTS = {"train": 2802, "dev": 343, "test": 348}
"""The shared task's English splits have this many documents, counting each part as one."""

_SPLIT_OF_FOLDER = {"train": "train", "development": "dev", "dev": "dev", "test": "test"}
_OTHER_LANGUAGES = {"arabic", "chinese"}
_WORD_COLUMN = re.compile(r"\s*(?:\S+\s+){3}(\S+)")
_EMPTIED_SENTENCE = "nullp"
"""The shared task gives this word to a sentence of which nothing is left."""


def prepare_ontonotes(folder: Path, *, skeletons: Path | None = None) -> dict[str, int]:
    """Copies the English gold splits into the cache, and returns how many documents each has.

    `folder` is a CoNLL-2012 tree or, if `skeletons` is that tree with its words masked, the LDC's release.
    A split that is not found stays as an earlier call left it.
    """
    files = _gold_files(skeletons or folder, with_skeletons=skeletons is not None)
    parses = _parse_files(folder) if skeletons else None
    counts = dict.fromkeys(PUBLISHED_COUNTS, 0)
    seen: dict[str, Path] = {}
    with (
        atomic_folder(corpus_folder("ontonotes")) as prepared,
        progress_bar("ontonotes", len(files), unit="file") as bar,
    ):
        for path, split in files.items():
            with (prepared / f"{split}.conll").open("a", encoding="utf-8", newline="") as joined:
                for document in _documents(path, parses):
                    if (first := seen.setdefault(document.key, path)) != path:
                        raise InputError(f"the document {document.key!r} is also in {first}", path)
                    joined.write(format_conll(document))
                    counts[split] += 1
            bar.update()
        for split in counts:
            earlier = corpus_folder("ontonotes") / f"{split}.conll"
            if not counts[split] and earlier.is_file():
                shutil.copy2(earlier, prepared)
                counts[split] = len(read_documents(earlier))
                warn(f"there are no files for ontonotes:{split} here, so it stays as it was prepared before")
    for split, expected in PUBLISHED_COUNTS.items():
        if counts[split] != expected:
            warn(
                f"ontonotes:{split} has {counts[split]:,} documents where CoNLL-2012 has {expected:,}, "
                "so scores cannot be compared with published ones"
            )
    return counts


def _english_files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError("this is a file; name a folder" if folder.exists() else "no such folder", folder)
    return [
        path for path in files_below(folder) if _OTHER_LANGUAGES.isdisjoint(path.relative_to(folder).parts)
    ]


def _gold_files(folder: Path, *, with_skeletons: bool) -> dict[Path, str]:
    """Maps each file to its split. The shared task masks train and dev, but not the test key."""
    filled, masked = (_files_by_split(folder, suffix) for suffix in ("gold_conll", "gold_skel"))
    chosen: dict[Path, str] = {}
    for split in PUBLISHED_COUNTS:
        offered = masked[split] * with_skeletons + filled[split]
        # Of several versions, the shared task's own (v4) is taken; of both kinds, the skeletons.
        paths = [path for path in offered if ".v4_" in path.name] or offered
        chosen |= dict.fromkeys([path for path in paths if _is_skeleton(path)] or paths, split)
    advice = "*_skel files have no words, so run `gapcoref data ontonotes LDC_RELEASE --skeletons DIR`"
    unfilled = [split for split in masked if masked[split] and split not in chosen.values()]
    if not chosen:
        kind = "*gold_skel" if with_skeletons else "*gold_conll"
        cause = f"no English {kind} files in a folder named train, development or test"
        raise InputError(f"{cause}; its {advice}" if unfilled else cause, folder)
    if unfilled:
        warn(f"{folder}: passed over {' and '.join(unfilled)}, whose {advice}")
    return chosen


def _files_by_split(folder: Path, suffix: str) -> dict[str, list[Path]]:
    by_split: dict[str, list[Path]] = {split: [] for split in PUBLISHED_COUNTS}
    for path in _english_files(folder):
        folders = (folder.resolve().name, *path.relative_to(folder).parent.parts)
        splits = [_SPLIT_OF_FOLDER[name] for name in folders if name in _SPLIT_OF_FOLDER]
        if splits and path.name.removesuffix(".gz").endswith(suffix):
            by_split[splits[-1]].append(path)
    return by_split


def _is_skeleton(path: Path) -> bool:
    return path.name.removesuffix(".gz").endswith("_skel")


def _parse_files(folder: Path) -> dict[tuple[str, ...], Path]:
    parses = {_document_path(path): path for path in _english_files(folder) if path.suffix == ".parse"}
    if not parses:
        raise InputError(
            "no English *.parse files; with --skeletons, name the LDC's OntoNotes release", folder
        )
    return parses


def _document_path(path: Path) -> tuple[str, ...]:
    """Returns a file's genre, source, section and name, as in `bc/cnn/00/cnn_0000`."""
    return (*path.absolute().parent.parts[-3:], re.sub(r"\.[^.]*(\.gz)?$", "", path.name))


def _documents(path: Path, parses: dict[tuple[str, ...], Path] | None) -> Iterator[Document]:
    if parses is None or not _is_skeleton(path):
        text = read_text(path)
    elif parse := parses.get(_document_path(path)):
        text = _fill_skeleton(path, parse)
    else:
        raise InputError(f"the release has no {'/'.join(_document_path(path))}.parse for this skeleton", path)
    with blaming(path):
        documents = parse_conll(text, path)
    if not documents:
        raise InputError("this file is empty", path)
    for document in documents:
        if "[WORD]" in document.words:
            raise InputError(
                "the words are masked as [WORD]; only *_skel files, with --skeletons, are filled", path
            )
        yield document


def _fill_skeleton(skeleton: Path, parse: Path) -> str:
    """Fills a skeleton with the words of its parse file, which serves all the parts of a document."""
    lines = split_lines(read_text(skeleton))
    runs = groupby(range(len(lines)), lambda n: lines[n].strip()[:1] not in ("", "#"))
    sentences = [list(numbers) for is_sentence, numbers in runs if is_sentence]
    trees = _read_trees(parse)
    if len(trees) != len(sentences):
        raise InputError(f"this has {len(sentences)} sentences, but {parse} has {len(trees)} trees", skeleton)
    for count, (numbers, tree) in enumerate(zip(sentences, trees, strict=True), 1):
        # The shared task leaves out traces, and mostly the false starts that are marked EDITED.
        spoken = _words(tree, {"-NONE-"})
        fluent = _words(tree, {"-NONE-", "EDITED"}) or [_EMPTIED_SENTENCE]
        words = next((words for words in (fluent, spoken) if len(words) == len(numbers)), None)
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


def _read_trees(path: Path) -> list[Any]:
    from nltk import Tree

    text = read_text(path)
    try:
        return list(Tree.fromstring(f"(FILE {text})", leaf_pattern=r"[^ \t\r\n()]+"))
    except ValueError as error:
        detail = " ".join(str(error).split()).removesuffix(" ^")
        raise InputError(f"the brackets of these trees do not pair up ({detail})", path) from None


def _words(tree: Any, left_out: set[str]) -> list[str]:
    """Returns the words of a tree, without the constituents whose labels are left out."""
    if isinstance(tree, str):
        return [tree]
    if tree.label() in left_out or tree.label().partition("-")[0] in left_out:
        return []
    return [word for child in tree for word in _words(child, left_out)]
