"""From a text as given to its words, sentences and layout."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain, islice, pairwise

from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import BlockKind, Layout, TextBlock, TextFormat, Turn
from gapcoref.data_prep.text.html_tags import mark_html
from gapcoref.data_prep.text.mail_threads import mark_thread
from gapcoref.data_prep.text.markdown import mark_markdown
from gapcoref.data_prep.text.marks import PROSE, SPACE, Break, Marks, TurnStart
from gapcoref.data_prep.text.prose import Prose
from gapcoref.data_prep.text.subtitles import is_subtitles, mark_subtitles
from gapcoref.data_prep.text.tokenising import TokenisedText, tokenise
from gapcoref.data_prep.text.transcripts import Label, find_labels, stamps_in
from gapcoref.data_prep.utilities.text_files import PAGE_START

_LINE_END = r"(?:\r\n|\r(?!\n)|\n)"
_BLANK_LINE = re.compile(rf"{_LINE_END}(?:[^\S\r\n]|>)*+{_LINE_END}|\u2029")
_TWO_BREAKS = re.compile(r"<br ?/?>\s*+<br", re.IGNORECASE)
_CASELESS_LETTER = "\N{HEBREW LETTER ALEF}"
_BULLET = re.compile(r"(?<![^\r\n])[ \t]*+([•◦▪‣●])")


def read_text(text: str, text_format: TextFormat = "auto") -> tuple[TokenisedText, Layout]:
    """The words are those of the prose, and their offsets count `text`."""
    marks = _marks_of(text, text_format)
    prose = Prose(marks)
    if text_format != "plain" and (labels := _labels(marks, prose, text_format)):
        _mark_labels(marks, prose, labels)
        prose = Prose(marks)
    tokenised, layout = _read(marks, prose)
    if not (turns := _turns(marks)):
        return tokenised, layout
    return _with_speakers(tokenised, marks, turns), replace(layout, turns=turns)


def read_turns(
    speakers: Sequence[str],
    texts: Sequence[str],
    text_format: TextFormat = "auto",
    others: Iterable[Turn] = (),
) -> tuple[TokenisedText, Layout]:
    """Of the texts, one a line. No sentence or markup runs on into the next turn.

    `others` are the parts of a turn that are not its speaker's words, such as a tool's result.
    """
    whole, turns, start = Marks("\n".join(texts)), [], 0
    for speaker, text in zip(speakers, texts, strict=True):
        whole.voices.append(TurnStart(start, speaker))
        whole.include(_marks_of(text, text_format, speaker), start)
        turns.append(Turn(speaker, start, start + len(text)))
        start += len(text) + 1
    tokenised, layout = _read(whole, Prose(whole))
    return _with_speakers(tokenised, whole, [*_turns(whole), *others]), replace(layout, turns=tuple(turns))


def _marks_of(text: str, text_format: TextFormat, author: str = "") -> Marks:
    marks = Marks(text)
    if text_format == "html" or (text_format == "auto" and PAGE_START.match(text)):
        mark_html(marks, text)
    elif text_format == "subtitles" or (text_format in ("auto", "transcript") and is_subtitles(text)):
        marks.decode_references()
        mark_subtitles(marks)
    else:
        if text_format != "plain":
            marks.decode_references()
            mark_markdown(marks, is_sure=text_format == "markdown")
            mark_thread(marks, author, is_sure=text_format == "email")
        marks.breaks += [
            Break(at.start()) for at in _BLANK_LINE.finditer(text) if not marks.roles[at.start()]
        ]
        for bullet in _BULLET.finditer(text):
            if text_format != "plain":
                marks.hide(*bullet.span(1))
            marks.breaks.append(Break(bullet.start(1)))
    marks.breaks += [Break(at.start()) for at in _TWO_BREAKS.finditer(text) if marks.roles[at.start()]]
    return marks


def _read(marks: Marks, prose: Prose) -> tuple[TokenisedText, Layout]:
    code = _joined(marks.code)
    as_tokenised = _with_code_as_letters(prose, code)
    blocks, parts, offsets, words = [], [], [], []
    for block in _blocks(marks):
        start, end = prose.offset_of(block.start), prose.offset_of(block.end)
        if start < end and (part := tokenise(as_tokenised[start:end])).offsets:
            blocks.append(block)
            parts.append(part.document)
            offsets += [prose.in_text(start + word.start, start + word.end) for word in part.offsets]
            words += [prose.text[start + word.start : start + word.end] for word in part.offsets]
    stream = iter(words)
    document = Document(
        "",
        tuple(tuple(islice(stream, len(sentence))) for part in parts for sentence in part.sentences),
        space_after=tuple(chain.from_iterable(map(spaces_after, parts))),
        paragraph_starts=tuple(accumulate((len(part.words) for part in parts), initial=0))[:-1],
    )
    hidden = (TextSpan(start, end) for start, end, role in marks.runs() if role != PROSE)
    inline = sorted(marks.inline, key=lambda span: (span.start, -span.end))
    layout = Layout(tuple(blocks), _joined(hidden), code, tuple(inline))
    layout = replace(layout, rows=tuple(sorted(marks.rows)), link_labels=tuple(marks.link_labels))
    return TokenisedText(document, tuple(offsets)), layout


def _with_code_as_letters(prose: Prose, code: Iterable[TextSpan]) -> str:
    """So `it.next()` is one word, which holds no pronoun and ends no sentence."""
    cuts = [0, *(prose.offset_of(offset) for span in code for offset in span), len(prose.text)]
    parts = [prose.text[start:end] for start, end in pairwise(cuts)]
    parts[1::2] = [re.sub(r"\S", _CASELESS_LETTER, part) for part in parts[1::2]]
    return "".join(parts)


def _labels(marks: Marks, prose: Prose, text_format: TextFormat) -> list[Label]:
    items = sorted(prose.offset_of(mark.at) for mark in marks.breaks if mark.kind == "item")
    # Subtitles are a transcript if most of their cues have a label.
    if marks.cues and 2 * len(labels := find_labels(prose.text, items, is_sure=True)) > max(2, marks.cues):
        return labels
    return find_labels(prose.text, items, is_sure=text_format == "transcript")


def _mark_labels(marks: Marks, prose: Prose, labels: Sequence[Label]) -> None:
    breaks = sorted([0, *(mark.at for mark in marks.breaks)])

    def start_of(label: Label) -> int:
        """With the markup before the name, as in "**Ann:**" and "<p>Ann:"."""
        line_end = prose.in_text(label.start - 1, label.start) if label.start else TextSpan(0, 0)
        last_break = breaks[bisect_right(breaks, line_end.end) - 1]
        return last_break if last_break >= line_end.start else line_end.end

    marks.voices += [TurnStart(mark.at, "") for mark in marks.breaks if mark.kind == "heading"]
    for label in labels:
        marks.voices.append(TurnStart(start := start_of(label), label.speaker))
        marks.speaker_names.append(prose.in_text(*label.name))
        marks.breaks.append(Break(start))
        if "alone" in label.place:
            marks.breaks.append(Break(prose.in_text(label.start, label.end).end))
    for stamp in stamps_in(prose.text, labels):
        marks.hide(*prose.in_text(*stamp), SPACE)


def _turns(marks: Marks) -> tuple[Turn, ...]:
    voices = sorted(dict(marks.voices).items())  # Of two at one offset, the later has the last word.
    return tuple(
        Turn(speaker, *_stripped(marks.text, start, end))
        for (start, speaker), (end, _) in pairwise([*voices, (len(marks.text), "")])
        if speaker and marks.text[start:end].strip()
    )


def _with_speakers(tokenised: TokenisedText, marks: Marks, turns: Iterable[Turn]) -> TokenisedText:
    speakers = [""] * len(tokenised.offsets)
    for speaker, start, end in turns:
        first, last = tokenised.word_span(TextSpan(start, end)) or (0, -1)
        speakers[first : last + 1] = [speaker] * (last + 1 - first)
    names = tuple(sorted(filter(None, map(tokenised.word_span, marks.speaker_names))))
    return replace(
        tokenised, document=replace(tokenised.document, speakers=tuple(speakers), speaker_names=names)
    )


def _blocks(marks: Marks) -> Iterator[TextBlock]:
    kind: BlockKind = "paragraph"
    level = 0
    # Where one block ends and another starts, the start has the last word.
    breaks = sorted(marks.breaks, key=lambda mark: (mark.at, mark.kind != "paragraph"))
    for mark, following in pairwise([Break(0), *breaks, Break(len(marks.text))]):
        if mark.kind:
            kind, level = mark.kind, mark.level
        start, end = _stripped(marks.text, mark.at, following.at)
        if start < end:
            yield TextBlock(kind, start, end, level)


def _stripped(text: str, start: int, end: int) -> TextSpan:
    stretch = text[start:end]
    return TextSpan(end - len(stretch.lstrip()), start + len(stretch.rstrip()))


def _joined(spans: Iterable[TextSpan]) -> tuple[TextSpan, ...]:
    joined: list[TextSpan] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            joined[-1] = TextSpan(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return tuple(joined)
