"""The layout of a text, in offsets of the text as given."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from gapcoref.data_prep.core.gap import TextSpan

TextFormat = Literal["auto", "plain", "markdown", "html", "transcript", "email", "subtitles"]
"""`auto` reads markup and turns, but takes for prose whatever may be prose."""

BlockKind = Literal["heading", "paragraph", "item", "cell"]


class TextBlock(NamedTuple):
    """With its own markup, such as "## " or "<p>" and "</p>". No sentence runs from one into the next."""

    kind: BlockKind
    start: int
    end: int
    level: int = 0
    """Of a heading, 1 to 6."""


class Turn(NamedTuple):
    speaker: str
    start: int
    end: int


@dataclass(frozen=True)
class Layout:
    """Each field is in the order of the text."""

    blocks: tuple[TextBlock, ...] = ()
    """Those that hold a word. Every word is in exactly one."""
    markup: tuple[TextSpan, ...] = ()
    """What the model does not see: tags, marks, link addresses, front matter, code blocks, time stamps."""
    code: tuple[TextSpan, ...] = ()
    """Code blocks and inline code, with their marks. The model does see the words of inline code."""
    inline: tuple[TextSpan, ...] = ()
    """Links, emphasis and the like, each from its opening mark to the end of its closing one. They nest."""
    turns: tuple[Turn, ...] = ()
    """As given or as found. In a transcript, each starts with its time stamp or its speaker's name."""
    rows: tuple[int, ...] = ()
    """Where each row of a table starts."""
    link_labels: tuple[TextSpan, ...] = ()
    """Links such as "[her page][]", which find their address by their words, and break if those change."""
