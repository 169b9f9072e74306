"""A text with its mentions marked, for a terminal, a notebook or a page."""

import html
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import BlockKind, TextBlock
from gapcoref.data_prep.text.tokenising import spell_out
from gapcoref.data_prep.utilities.messages import without_controls
from gapcoref.resolving.characters import Character
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.quotes import Quote

_TERMINAL_COLOURS = (36, 35, 32, 33, 34, 31, 96, 95, 92, 93, 94, 91)
_FORMS_LISTED = 12
_NOTEBOOK_CHARACTERS = 50_000


Mark = tuple[int, int, int]
"""A start, an end, and a number that tells what is marked, such as that of a mention's cluster."""


class ProseBlock(NamedTuple):
    """A paragraph, heading or other block without its markup, with the marks in it."""

    kind: BlockKind
    level: int
    speaker: str
    """The speaker, if the block starts a turn whose text does not name one."""
    text: str
    marks: list[Mark]


def for_terminal(passage: Passage, clusters: Sequence[Cluster], *, colour: bool) -> str:
    """Shows mentions in numbered brackets with a legend, so that nothing is lost without colour."""

    def paint(part: str, number: int | None) -> str:
        part = without_controls(part)
        if not colour or number is None or not part:
            return part
        return f"\x1b[{_TERMINAL_COLOURS[(number - 1) % len(_TERMINAL_COLOURS)]}m{part}\x1b[0m"

    body = marked(passage.text, _marks(clusters), paint, lambda n: paint("[", n), lambda n: paint(f"]{n}", n))
    legend = [paint(f"{number}  {_summary(c, passage)}", number) for number, c in enumerate(clusters, 1)]
    return "\n".join([body.rstrip(), "", *(legend or ["No clusters."])]).lstrip("\n")


def cast_list(characters: Sequence[Character]) -> str:
    lines = [
        f"{own.mentions:8}  {own.quotes:6}  {own.name}"
        + (f" ({', '.join(own.pronouns)})" if own.pronouns else "")
        + (f": {'; '.join(own.aliases)}" if own.aliases else "")
        for own in characters
    ]
    return without_controls("\n".join(["Mentions  Quotes  Character", *lines])) if lines else "No characters."


def quote_list(passage: Passage, quotes: Sequence[Quote]) -> str:
    def name(cluster: Cluster | None) -> str:
        return passage.prose(cluster.main.start, cluster.main.end) if cluster else "Unknown"

    lines = [
        name(own.speaker)
        + (f" to {name(own.addressee)}" if own.addressee else "")
        + f": {passage.prose(own.start, own.end)}"
        for own in quotes
    ]
    return without_controls("\n".join(lines)) or "No quotations."


def for_notebook(passage: Passage, clusters: Sequence[Cluster]) -> str:
    def opening(number: int) -> str:
        title = html.escape(passage.prose((main := clusters[number - 1].main).start, main.end))
        style = f"background:hsla({hue_of(number)},75%,55%,.3);color:inherit;border-radius:3px;padding:0 2px"
        return f'<mark title="{title}" style="{style}">'

    text = passage.text
    shown = text[:_NOTEBOOK_CHARACTERS]
    body = marked(
        shown, _marks(clusters), lambda part, _: html.escape(part), opening, "<sub>{}</sub></mark>".format
    )
    if shown != text:
        body += f"\n<em>… and {len(text) - len(shown):,} more characters</em>"
    # The classes keep a notebook from reading dollar signs as mathematics.
    attributes = 'class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;line-height:1.8"'
    return f"<div {attributes}>{body}</div>"


def hue_of(number: int) -> int:
    return number * 137 % 360


def prose_blocks(passage: Passage, marks: Sequence[Mark]) -> Iterator[ProseBlock]:
    """Yields the blocks of prose that the model read. A mark may go on from one block to the next."""
    document, given = passage.tokenised.document, passage.tokenised
    text, spelled = spell_out(document)
    spans = ((given.word_span(TextSpan(start, end)), number) for start, end, number in marks)
    waiting = sorted(((*spelled.text_span(span), number) for span, number in spans if span), reverse=True)
    firsts = document.paragraph_starts or (0,) * bool(document.words)
    blocks = passage.layout.blocks or (TextBlock("paragraph", 0, len(text)),) * len(firsts)
    turns = passage.turns or (() if document.speaker_names else passage.layout.turns)
    speakers = {span[0]: t.speaker for t in turns if (span := given.word_span(TextSpan(t.start, t.end)))}
    inside: list[Mark] = []
    for block, (first, stop) in zip(blocks, pairwise([*firsts, len(document.words)]), strict=True):
        start, end = spelled.text_span((first, stop - 1))
        inside = [mark for mark in inside if mark[1] > start]
        while waiting and waiting[-1][0] < end:
            inside.append(waiting.pop())
        cut = [
            (max(opens, start) - start, min(closes, end) - start, number) for opens, closes, number in inside
        ]
        yield ProseBlock(block.kind, block.level, speakers.get(first, ""), text[start:end], cut)


def _marks(clusters: Sequence[Cluster]) -> list[Mark]:
    return [(m.start, m.end, number) for number, cluster in enumerate(clusters, 1) for m in cluster]


def _summary(cluster: Cluster, passage: Passage) -> str:
    forms = Counter(passage.prose(mention.start, mention.end) for mention in cluster)
    listed = [form if count == 1 else f"{form} ×{count}" for form, count in forms.most_common(_FORMS_LISTED)]
    name = passage.prose(cluster.main.start, cluster.main.end)
    return f"{name}: {', '.join(listed)}{', …' if len(forms) > _FORMS_LISTED else ''}"


def marked(
    text: str,
    marks: Sequence[Mark],
    plain: Callable[[str, int | None], str],
    opening: Callable[[int], str],
    closing: Callable[[int], str],
) -> str:
    """Wraps each mention of a text in what `opening` and `closing` give for its cluster's number.

    `plain` is given each run of text with the number of the innermost cluster around it.
    """
    waiting = sorted((mark for mark in marks if mark[1] <= len(text)), key=lambda mark: (-mark[0], mark[1]))
    cuts = sorted({0, len(text), *(offset for mark in waiting for offset in mark[:2])})
    parts, inside = [], []
    for start, end in pairwise(cuts):
        while waiting and waiting[-1][0] == start:
            inside.append(waiting.pop())
            parts.append(opening(inside[-1][2]))
        parts.append(plain(text[start:end], inside[-1][2] if inside else None))
        while inside and inside[-1][1] <= end:
            parts.append(closing(inside.pop()[2]))
    return "".join(parts)
