"""Where a passage stands in its text: at which offsets, under which headings, and in whose turns."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.resolving.passages import Passage
from gapcoref.rewriting.decontextualization import Chunk
from gapcoref.rewriting.phrasing import is_plain


class Outline:
    def __init__(self, passage: Passage):
        self._passage, self._labels = (
            passage,
            {first for first, _ in passage.tokenised.document.speaker_names},
        )
        self._paths: list[tuple[str, ...]] = [()]
        """The headings that are in force before each block, and after the last."""
        path: dict[int, str] = {}
        for block in passage.layout.blocks:
            if block.kind == "heading":
                path = {level: words for level, words in path.items() if level < block.level}
                path[block.level] = passage.prose(block.start, block.end)
            self._paths.append(tuple(path.values()))

    def placed(self, chunk: Chunk) -> Chunk:
        """Adds a chunk's headings and speakers, and the label of a transcript's turn that began before it."""
        passage, text = self._passage, chunk.text
        document = passage.tokenised.document
        first, last = passage.tokenised.word_span(TextSpan(chunk.start, chunk.end)) or (0, -1)
        speakers = (document.speakers or ())[first : last + 1]
        turns = () if passage.turns else passage.layout.turns
        at = bisect_right(turns, chunk.start, key=lambda turn: turn.end)
        is_within_a_turn = at < len(turns) and turns[at].start < chunk.start and first not in self._labels
        if is_within_a_turn and speakers and is_plain(speakers[0]):
            # Markup that opens a block must stay at the start of its line.
            text = speakers[0] + (": " if text[0].isalpha() or text[0] in '"“' else ":\n") + text
        named = tuple(filter(None, dict.fromkeys(speakers)))
        return replace(chunk, text=text, headings=self._headings(chunk), speakers=named)

    def _headings(self, chunk: Chunk) -> tuple[str, ...]:
        """Gives those of the chunk's first block that is no heading, or else of its last block."""
        blocks = self._passage.layout.blocks
        at = bisect_right(blocks, chunk.start, key=lambda block: block.end)
        while at < len(blocks) and blocks[at].kind == "heading" and blocks[at].start < chunk.end:
            at += 1
        return self._paths[at]


def located(text: str, passages: Iterable[str]) -> Iterator[tuple[str, TextSpan | None]]:
    """Finds each passage in the text, whatever became of its white space. Each is sought after the last."""
    offsets = [at for at, character in enumerate(text) if not character.isspace()]
    squeezed, start, end = "".join(text.split()), -1, 0
    for passage in passages:
        if not isinstance(passage, str):
            raise InputError(f"each passage must be a string, not {type(passage).__name__}")
        wanted = "".join(passage.split())
        after = max(start + 1, end + 1 - len(wanted))  # Passages may overlap.
        found = at if (at := squeezed.find(wanted, after)) >= 0 else squeezed.find(wanted)
        if found < 0 or not wanted:
            yield passage, None
        else:
            start, end = found, found + len(wanted)
            yield passage, TextSpan(offsets[start], offsets[end - 1] + 1)
