"""Files of text in any format, as documents with no labels."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.reading import files_below, is_data_file
from gapcoref.data_prep.text.mail import decode_file
from gapcoref.data_prep.text.reading import read_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.text_files import TEXT_FORMATS, check_size, format_of, read_bytes, suffix_of

PASSAGE_WORDS = 1200
"""About the length of a corpus's document. Training's memory grows with the square of it."""


def is_prose(path: Path) -> bool:
    """Of a file or a folder. A README beside a corpus does not make it prose."""
    files = files_below(path) if path.is_dir() else [path] * path.is_file()
    return any(suffix_of(file.name) in TEXT_FORMATS for file in files) and not any(map(is_data_file, files))


def read_prose(path: Path) -> list[Document]:
    files = files_below(path) if path.is_dir() else [path]
    if others := [file.name for file in files if suffix_of(file.name) not in TEXT_FORMATS]:
        warn(f"{path}: passed over what is no known format of text: {listed(others)}")
    texts = [file for file in files if suffix_of(file.name) in TEXT_FORMATS]
    check_size(sum(file.stat().st_size for file in texts if file.exists()), path)
    if not (documents := passages_of(texts, path if path.is_dir() else path.parent)):
        raise InputError("there is no word of prose here", path)
    return documents


def passages_of(files: Sequence[Path], folder: Path) -> list[Document]:
    """Each is named by its file's path in `folder`, and numbered as a part."""
    documents: list[Document] = []
    for file in files:
        whole, _ = read_text(decode_file(read_bytes(file), str(file))[0], format_of(file.name))
        documents += cut_passages(whole.document, file.relative_to(folder).as_posix())
    return documents


def cut_passages(whole: Document, name: str) -> Iterator[Document]:
    """Between paragraphs, unless one is too long, so that few quotations are cut."""
    paragraphs, starts = whole.paragraph_starts or (), [0, *accumulate(map(len, whole.sentences))]

    def words(sentences: range) -> int:
        return starts[sentences.stop] - starts[sentences.start]

    units: list[range] = []
    for first, stop in pairwise(sorted({bisect_left(starts, at) for at in (0, *paragraphs, starts[-1])})):
        is_long = words(range(first, stop)) > PASSAGE_WORDS
        units += [range(at, at + 1) for at in range(first, stop)] if is_long else [range(first, stop)]
    for part, group in enumerate(groups_of(units, PASSAGE_WORDS, words)):
        start, end = starts[group[0].start], starts[group[-1].stop]
        inside = paragraphs[bisect_left(paragraphs, start + 1) : bisect_left(paragraphs, end)]
        names = whole.speaker_names[slice(*(bisect_left(whole.speaker_names, (at,)) for at in (start, end)))]
        yield Document(
            name,
            whole.sentences[group[0].start : group[-1].stop],
            part=part,
            speakers=whole.speakers and whole.speakers[start:end],
            space_after=whole.space_after and whole.space_after[start:end],
            paragraph_starts=(0, *(at - start for at in inside)),
            speaker_names=tuple((first - start, last - start) for first, last in names if last < end),
        )
