"""What the readers of Markdown, HTML and transcripts note about a text as they go."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import BlockKind

PROSE, SILENT, SPACE, LINE = range(4)
"""What a character stands for. Markup is nothing, as <b> is, or else a space or a line's end."""

_RUN = re.compile(rb"\x00+|\x01+|\x02+|\x03+")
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


class Marks:
    def __init__(self, text: str, *, has_entities: bool):
        self.text, self.has_entities = text, has_entities
        self.roles = bytearray(len(text))
        self.breaks: list[Break] = []
        self.code: list[TextSpan] = []
        self.inline: list[TextSpan] = []

    def hide(self, start: int, end: int, role: int = SILENT) -> None:
        self.roles[start:end] = bytes([role]) * (end - start)

    def hide_code_block(self, start: int, end: int) -> None:
        self.hide(start, end, LINE)
        self.code.append(TextSpan(start, end))
        self.breaks += [Break(start), Break(end)]

    def include(self, part: "Marks", at: int) -> None:
        """Takes over the marks of a part of the text, which begins a block."""
        self.roles[at : at + len(part.text)] = part.roles
        self.breaks += [Break(at, "paragraph"), *(mark._replace(at=mark.at + at) for mark in part.breaks)]
        self.code += [TextSpan(start + at, end + at) for start, end in part.code]
        self.inline += [TextSpan(start + at, end + at) for start, end in part.inline]

    def runs(self) -> Iterator[tuple[int, int, int]]:
        """The start, end and role of each stretch of one role."""
        return ((*run.span(), self.roles[run.start()]) for run in _RUN.finditer(self.roles))


def looks_like_code(text: str) -> bool:
    """For a block that is only indented or ruled off, as prose may be too."""
    lines = [_TAG_OR_FOOTNOTE.sub("", line[:300]) for line in text.splitlines() if line.strip()]
    lines = [_COMMENT_OR_STRING.sub("", line) for line in lines]
    signs = sum(bool(_SIGN_OF_CODE.search(line)) for line in lines)
    return 3 * signs >= len(lines) and not any(map(_SIGN_OF_PROSE.search, lines))
