"""What the readers of each format note about a text as they go."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import BlockKind

PROSE, SILENT, SPACE, LINE = range(4)
"""What a character stands for. Markup is nothing, as <b> is, or else a space or a line's end."""

_RUN = re.compile(rb"\x00+|\x01+|\x02+|\x03+")
_REFERENCE = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,31});")
_SIGN_OF_CODE = re.compile(r"[={}]|\w[(\[]|\w\.\w+\.\w|\w_\w| --?[a-z]|^\s*+(?:\$|>>>|//|import|def|return) ")
_SIGN_OF_PROSE = re.compile(r"""\w[.?!]["'”’)]*\s*$|(?:\b[^\W\d_]++[,;]? ){6}""")
_COMMENT_OR_STRING = re.compile(r"""(?:#|//) .*|(?<=[=(\[,:])\s?(?:"[^"]*"|'[^']*')""")
_TAG_OR_FOOTNOTE = re.compile(r"</?[a-z][^<>]*>|(?<=[a-z]{3})\[\d{1,3}\](?= [a-z]|[,.;]?$)")


class Break(NamedTuple):
    """Where a block starts or ends."""

    at: int
    kind: BlockKind | None = None
    """Of what follows. None keeps the kind, as a paragraph in a list item does."""
    level: int = 0


class TurnStart(NamedTuple):
    """From here on, these are the words of this speaker, or of an unknown one if that is ""."""

    at: int
    speaker: str


class Marks:
    def __init__(self, text: str):
        self.text = text
        self.roles = bytearray(len(text))
        self.references: dict[int, tuple[int, str]] = {}
        """By its start, the end and the character of each reference such as "&amp;"."""
        self.breaks: list[Break] = []
        self.code: list[TextSpan] = []
        self.inline: list[TextSpan] = []
        self.link_labels: list[TextSpan] = []
        self.rows: list[int] = []
        self.voices: list[TurnStart] = []
        self.speaker_names: list[TextSpan] = []
        self.cues = 0

    def hide(self, start: int, end: int, role: int = SILENT) -> None:
        self.roles[start:end] = bytes([role]) * (end - start)

    def hide_code_block(self, start: int, end: int) -> None:
        self.hide(start, end, LINE)
        self.code.append(TextSpan(start, end))
        self.breaks += [Break(start), Break(end)]

    def decode_references(self) -> None:
        """Outside HTML, only a whole reference is one. `unescape` would find "&not" in "&notes;"."""
        for found in _REFERENCE.finditer(self.text):
            if len(decoded := html.unescape(found[0])) == 1:
                self.references[found.start()] = found.end(), decoded

    def add_voices(self, voices: Iterable[TurnStart]) -> None:
        """Keeps those that say something, and that are not the voice before. Each begins a block."""
        speaker = ""
        for voice, (end, _) in pairwise([*voices, TurnStart(len(self.text), "")]):
            said = (self.text[at] for at in range(voice.at, end) if self.roles[at] == PROSE)
            if voice.speaker != speaker and not all(map(str.isspace, said)):
                speaker = voice.speaker
                self.voices.append(voice)
                self.breaks.append(Break(voice.at))

    def include(self, part: "Marks", at: int) -> None:
        """Takes over the marks of a part of the text, which begins a block."""
        self.roles[at : at + len(part.text)] = part.roles
        self.breaks += [Break(at, "paragraph"), *(mark._replace(at=mark.at + at) for mark in part.breaks)]
        self.references |= {start + at: (end + at, own) for start, (end, own) in part.references.items()}
        self.rows += [start + at for start in part.rows]
        self.voices += [TurnStart(start + at, speaker) for start, speaker in part.voices]
        for name in ("code", "inline", "link_labels", "speaker_names"):
            getattr(self, name).extend(TextSpan(start + at, end + at) for start, end in getattr(part, name))

    def runs(self) -> Iterator[tuple[int, int, int]]:
        """The start, end and role of each stretch of one role."""
        return ((*run.span(), self.roles[run.start()]) for run in _RUN.finditer(self.roles))


def with_line_feeds(text: str) -> str:
    """The text at its own length, with only "\\n" to end a line, and with no byte order mark."""
    return text.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ")


def looks_like_code(text: str) -> bool:
    """For a block that is only indented or ruled off, as prose may be too."""
    lines = [_TAG_OR_FOOTNOTE.sub("", line[:300]) for line in text.splitlines() if line.strip()]
    lines = [_COMMENT_OR_STRING.sub("", line) for line in lines]
    signs = sum(bool(_SIGN_OF_CODE.search(line)) for line in lines)
    return 3 * signs >= len(lines) and not any(map(_SIGN_OF_PROSE.search, lines))
