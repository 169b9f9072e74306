"""Notes who wrote each part of an e-mail: by its header, and by those of the messages that it quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.marks import LINE, SPACE, Break, Marks, TurnStart, with_line_feeds

_SIGN_OF_MAIL = re.compile(r"from:|wrote:", re.IGNORECASE)
_QUOTING = re.compile(r"^(?:[ \t]{0,3}+>)*+", re.MULTILINE)
_RULE = r"[ ]*+(?:[-_]{2,}+[ ]*+(?:(?:original|forwarded)\b.{0,80})?|begin forwarded message:)(?:[ ]*+\n)++"
_FIELD_NAME = (
    r"from|to|b?cc|subject|date|sent|importance|attachments|received|references|(?:in-)?reply-to|"
    r"(?:x|content|mime|message|return|delivered|thread|list|dkim)-[a-z-]++"
)
_VALUE = r".*+(?:\n[ \t]++(?![\w*-]++:)(?=.*@).*+)*+"
"""A long list of addresses is wrapped."""
_FIELD = re.compile(rf"^[ \t]*+\**({_FIELD_NAME}):\**[ \t]*+({_VALUE})", re.IGNORECASE | re.MULTILINE)
_HEADER = re.compile(
    rf"^(?:{_RULE})?(?P<fields>(?:[ \t]*+\**(?:{_FIELD_NAME}):{_VALUE}\n?)++)", re.IGNORECASE | re.MULTILINE
)
_WROTE = re.compile(r"\bwrote:[ \t]*+$", re.MULTILINE)
_DATE = re.compile(
    r"[ \t]*+On [^<@]{0,60}\d\w*+(?![\w.]*@)(?:\s?[AaPp]\.?[Mm]\b\.?(?: [A-Z]{3,4}\b)?| [^\s,]++(?=,))?,?\s++"
)
_AUTHOR = re.compile(
    r"""["'\s]*+(?P<name>[^<\[]*?)["',\s]*(?:[<\[]\s*+(?:mailto:)?(?P<address>[^\s<>\[\]]*+).*)?""", re.DOTALL
)
_ADDRESS = re.compile(r"<\s*+[^\s<>@]++@[^\s<>]++\s*+>|\[mailto:[^\s\[\]]++\]")
_NAME = re.compile(r" *+(?!As |But |And |Then )(?:[A-Z][\w'.-]*+ ){1,3}")
_LONGEST_AUTHOR = 200


class _Opening(NamedTuple):
    """A header, or a line such as "On 4 May, Ann wrote:"."""

    start: int
    end: int
    author: TextSpan
    depth: int
    """How deeply its message is quoted."""


def mark_thread(marks: Marks, author: str, *, is_sure: bool) -> None:
    """`author` wrote what no opening claims. Unless it `is_sure`, a text needs an opening to be an e-mail.

    An author whom nothing names is a number, such as "#2", and so stays apart from all the others.
    """
    if not (is_sure or _SIGN_OF_MAIL.search(marks.text)):
        return
    quoted = with_line_feeds(marks.text)
    text = _QUOTING.sub(lambda quoting: " " * len(quoting[0]), quoted)
    lines = [
        own for own, line in zip(_QUOTING.finditer(quoted), text.split("\n"), strict=True) if line.strip()
    ]
    starts, depths = [line.start() for line in lines], [line[0].count(">") for line in lines]
    found = [*_headers(marks, text, starts, depths, is_sure), *_attributions(text, starts, depths, is_sure)]
    openings = {own.start: own for own in found if marks.roles[own.author.start] != LINE}
    if not (openings or is_sure):
        return
    numbers, known = count(1), dict[str, str]()
    authors, voices, end = [author], [], 0
    for line, depth in zip(lines, depths, strict=True):
        if marks.roles[line.start()] != LINE:
            marks.hide(*line.span(), SPACE)
        if opening := openings.get(line.start()):
            depth, end = opening.depth, opening.end
            marks.breaks += [Break(opening.start), Break(end)]
        elif line.start() < end:
            continue
        authors += [""] * (depth + 1 - len(authors))
        if opening:
            authors[depth:] = [_author(marks, text, opening.author, known)]
        authors[depth] = authors[depth] or f"#{next(numbers)}"
        voices.append(TurnStart(line.start(), authors[depth]))
    marks.add_voices(voices)


def _headers(
    marks: Marks, text: str, starts: list[int], depths: list[int], is_sure: bool
) -> Iterator[_Opening]:
    """Hides all of each header but the people's names and the subject."""
    for header in _HEADER.finditer(text):
        fields = list(_FIELD.finditer(text, *header.span("fields")))
        named = {field[1].lower(): field for field in fields}
        # A ticket too has a "From" and a "To".
        is_mail = is_sure or named.keys() & {"subject", "sent"} or ("@" in header[0] and len(named) > 1)
        if (
            not (is_mail and "from" in named and named["from"][2])
            or marks.roles[named["from"].end(1)] == LINE
        ):
            continue
        marks.hide(header.start(), header.start("fields"), SPACE)
        for field in fields:
            is_shown = field[1].lower() in ("from", "to", "cc", "bcc", "subject")
            marks.hide(field.start(), field.start(2) if is_shown else field.end(), SPACE)
            marks.breaks.append(Break(field.start()))
            for address in _ADDRESS.finditer(text, field.start(2) + 1, field.end()):
                marks.hide(*address.span(), SPACE)
        depth = depths[bisect_right(starts, named["from"].start()) - 1]
        yield _Opening(header.start(), fields[-1].end(), TextSpan(*named["from"].span(2)), depth)


def _attributions(text: str, starts: list[int], depths: list[int], is_sure: bool) -> Iterator[_Opening]:
    quotations = sum(not before and bool(depth) for before, depth in pairwise([0, *depths]))
    for wrote in _WROTE.finditer(text):
        last = bisect_right(starts, wrote.start()) - 1
        # A long one is wrapped.
        dates = (_DATE.match(text, starts[line], wrote.start()) for line in (last, max(0, last - 1)))
        date = next((own for own in dates if own and wrote.start() - own.end() < _LONGEST_AUTHOR), None)
        start = date.start() if date else starts[last]
        author = TextSpan(date.end() if date else start, wrote.start())
        has_address, depth = "@" in text[slice(*author)], depths[min(last + 1, len(depths) - 1)]
        # An essay's "Darwin wrote:" says nothing of its other quotations.
        is_a_name = quotations == 1 and _NAME.fullmatch(text, *author)
        is_quoted = depth > depths[last] and (is_sure or has_address or date or is_a_name)
        # "On 4 May, Ann wrote:" may also introduce a letter in a biography, which then goes on.
        if is_quoted or (date and (has_address or ":" in date[0])):
            yield _Opening(start, wrote.end(), author, depth)


def _author(marks: Marks, text: str, span: TextSpan, known: dict[str, str]) -> str:
    """One address is one author, however the name is spelt, and two are two. `known` holds those met."""
    found = _AUTHOR.fullmatch(text, span.start, min(span.end, span.start + _LONGEST_AUTHOR))
    assert found
    name = " ".join(found["name"].split())
    if name:
        marks.speaker_names.append(TextSpan(*found.span("name")))
    if not (address := (found["address"] or name * ("@" in name)).lower()):
        return name
    is_a_namesake = known.setdefault(f"<{name}>", address) != address
    return known.setdefault(address, f"{name} <{address}>" if name and is_a_namesake else name or address)
