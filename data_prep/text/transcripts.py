"""Finds the turns of a transcript that was typed as text."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from gapcoref.data_prep.english.words import (
    FIRST_PERSON,
    FUNCTION_WORDS,
    PREPOSITIONS,
    SECOND_PERSON,
    WEEKDAYS,
    word_set,
)

_FIELDS = WEEKDAYS | word_set(
    "note nb ps warning caution important tip hint example update edit correction error info debug warn todo "
    "summary abstract background context goal problem issue solution fix result conclusion reason cause "
    "ingredient method direction instruction step pro con option source reference credit photo figure table "
    "chapter section part day week phase rule lesson myth fact title subject re from to cc date time name "
    "address email phone location status description comment detail expected actual input output usage "
    "agenda attendee action decision disclaimer definition first second third finally http https "
    "assumption finding am pm exception"
)
"""Labels of a form or a manual. Nothing in its shape tells "Note: I agree" from "Nate: I agree"."""

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_MOMENT = rf"(?:{_DATE}[, T]{{1,2}})?{_TIME}Z?(?:[ ]?(?:-->|[-–])[ ]?{_TIME})?"
_STAMP = rf"(?:\[{_MOMENT}\]|\({_MOMENT}\)|{_MOMENT})"
_CAPITALISED = r"\p{Lu}[\w'’.-]{0,30}+"
_JOINER = "de|van|von|der|al|bin|la|and|&"
_MORE_OF_A_NAME = rf"[ ][ ]?(?:(?:{_JOINER})[ ])?(?:{_CAPITALISED}|\#?\d{{1,3}}\b(?!:\d))"
_NAME = rf"{_CAPITALISED}(?:{_MORE_OF_A_NAME}){{0,3}}"
_ODD_NAME = rf"{_NAME}(?:,[ ]{_NAME}|[ ]\p{{Ll}}{{2,20}}+(?<!ed|s|said|wrote))|\+\d[\d ()-]{{6,20}}+"
"""Such as "Li, Ada", "Support agent" or a phone number; not "Ada asked"."""
_LABEL = regex.compile(
    rf"""(?<![^\r\n]) [ \t]*+
    (?: (?P<stamp>{_STAMP}) (?:[ ][-–|])? [ \t]*+ | (?P<line_number>\d\d?) [ \t]++ )?
    (?: From [ ]++ (?P<name>{_NAME}) [ ]++ [Tt]o [ ]++ [^:\r\n]{{1,60}}+ :(?=\s)      # as Zoom writes it
      | (?P<name> {_NAME} | \p{{Ll}}[\w.-]{{1,30}}+ )
        (?: (?: [ \t]*+ (?P<stamp>{_STAMP}) | [ ]\([^()\n]{{1,40}}\) )? [ ]*+ :(?=\s)  # Ann (host):
          | [ \t]++ (?P<stamp>{_STAMP}) (?=[ \t]*+[\r\n]) )                           # Ann  0:03
      | (?P<odd> (?P<name>{_ODD_NAME}) | \[(?P<name>{_NAME})\] ) [ ]*+ :(?=\s)
      | (?P<name>[QA]) (?:\.[ \t]|[ ][ ]|\t) )                                        # Q. in court
    """,
    regex.VERBOSE,
)
_STAMPS = re.compile(
    rf"(?<![^\r\n])(?:WEBVTT|(?:\d+\r?\n)?{_STAMP})(?=[ \t]*+(?:[\r\n]|\Z))|\[{_MOMENT}\]|\({_MOMENT}\)"
)
"""Alone on a line, with the number of a subtitle, or in brackets."""
_STAMP_ABOVE = re.compile(rf"^{_STAMP}\s*\Z", re.MULTILINE)
_ODD_SPACE = regex.compile(r"\x1b\[[0-9;]{0,20}m|[^\S \t\r\n]|\p{Cf}")
"""A terminal's colour code, a space that does not break, or a mark of direction."""
_LINE_NUMBER = re.compile(r"(?<![^\r\n])[ \t]*+\d\d?(?=\s)")
_PARAGRAPH = re.compile(r"\s*+(?:[^\r\n]++(?:\r\n|\r|\n)?(?![^\S\r\n]*+[\r\n]))*+[^\r\n]*+")
_INNER_CAPITAL = re.compile(r"(?<=[a-z]{3})(?=[A-Z])")
_WORD = re.compile(r"\b[^\W\d]{2,}\b")
_PERSONS = "|".join(sorted(FIRST_PERSON | SECOND_PERSON))
_SIGN_OF_SPEECH = re.compile(rf"\b(?:{_PERSONS})\b|[?!](?!\w)", re.IGNORECASE)


class Label(NamedTuple):
    """What opens a turn, from the start of its line."""

    speaker: str
    start: int
    end: int
    name: tuple[int, int]
    stamps: list[tuple[int, int]]
    is_numbered: bool
    is_alone: bool
    """On a line of its own, with a time stamp and no colon."""
    is_odd: bool
    """Of a shape that prose has too."""


def find_labels(prose: str, items: Sequence[int], *, is_sure: bool) -> list[Label]:
    """Those of a transcript, or none if the text seems to be something else. `items` of lists begin there."""
    prose = _with_plain_spaces(prose)
    found = (label for label in _LABEL.finditer(prose) if _may_speak(label["name"]))
    labels = _under_full_names(list(map(_label, found)))
    counts = Counter(label.speaker for label in labels)
    if "Q" not in counts:  # "A." also opens a list.
        labels = [label for label in labels if label.speaker != "A" or prose[label.end - 1] == ":"]
    listed = {own.start for own in labels if bisect_left(items, own.start) < bisect_right(items, own.name[0])}
    if any(counts[label.speaker] > 1 and label.start in listed for label in labels):
        listed.clear()  # The turns themselves are a list.

    def is_turn(label: Label, before: Label | None) -> bool:
        if counts[label.speaker] > 1 or label.stamps:
            return True
        is_doubtful = label.is_odd or label.start in listed or _gives_a_value(prose, label)
        return (is_sure or not is_doubtful) and _opens_a_line(prose, label, before)

    labels = [label for label, before in zip(labels, [None, *labels], strict=False) if is_turn(label, before)]
    return labels if is_sure or (len(labels) > 1 and _is_talk(prose, labels)) else []


def stamps_in(prose: str, labels: Sequence[Label]) -> list[tuple[int, int]]:
    """A transcript's time stamps, and the numbers of its lines if it is a court's."""
    prose = _with_plain_spaces(prose)
    found = [stamp for label in labels for stamp in label.stamps]
    found += [stamp.span() for stamp in _STAMPS.finditer(prose)]
    if 2 * sum(label.is_numbered for label in labels) > len(labels):
        found += [number.span() for number in _LINE_NUMBER.finditer(prose)]
    return found


def _with_plain_spaces(prose: str) -> str:
    return _ODD_SPACE.sub(lambda found: " " * len(found[0]), prose)


def _label(found: regex.Match[str]) -> Label:
    name = found.span("name")
    stamps = [(start, name[0] if start < name[0] else end) for start, end in found.spans("stamp")]
    speaker, is_alone = " ".join(found["name"].split()), found.end() in found.ends("stamp")
    is_numbered, is_odd = bool(found["line_number"]), bool(found["odd"])
    return Label(speaker, found.start(), found.end(), name, stamps, is_numbered, is_alone, is_odd)


def _may_speak(name: str) -> bool:
    parts = _INNER_CAPITAL.sub(" ", name).lower().replace(".", "").split()
    *others, last = [word for word in parts if not word.lstrip("#").isdigit()] or [name]
    if name in ("A", "I", "Me", "You") or last == "may" or (others and last == "day"):
        return True
    if last in FUNCTION_WORDS:  # "Speaker A" and "Anh Do" may speak, and "What To Do" may not.
        return len(others) == 1 and others[0] not in FUNCTION_WORDS | _FIELDS and name.split()[-1].istitle()
    return _FIELDS.isdisjoint((last, last.removesuffix("s"))) and others[:1] != ["dear"]


def _gives_a_value(prose: str, label: Label) -> bool:
    """As in "Tracking: 1Z 55"."""
    line = prose[label.end : label.end + 100].splitlines()[:1]
    return any(map(str.isdigit, "".join(line))) and not _WORD.search("".join(line))


def _under_full_names(labels: list[Label]) -> list[Label]:
    """An interview names "Ann Li" once, and then "Ann", "LI" or "AL"."""
    speakers: dict[str, str] = {}
    short_forms: dict[str, set[str]] = {}
    answers = {frozenset((one.speaker, other.speaker)) for one, other in pairwise(labels)}
    for label in labels:
        if (key := label.speaker.casefold()) not in speakers:
            full = short_forms.get(key, set())
            # "Customer" answers "Customer Service", and so is someone else.
            full -= {own for own in full if key in own.casefold().split() and {own, label.speaker} in answers}
            speakers[key] = min(full) if len(full) == 1 else label.speaker
            if len(words := key.split()) > 1:
                initials = "".join(word[0] for word in words)
                for form in (words[0], words[-1], initials, initials[-2:]):
                    short_forms.setdefault(form, set()).add(label.speaker)
    return [label._replace(speaker=speakers[label.speaker.casefold()]) for label in labels]


def _opens_a_line(prose: str, label: Label, before: Label | None) -> bool:
    """False where wrapping alone may have put it first."""
    lines = prose[max(0, label.start - 200) : label.start].splitlines()
    last = lines[-1].strip() if lines else ""
    if before:  # A turn need not end in a full stop.
        return last.rpartition(" ")[2] not in PREPOSITIONS or before.end > label.start - len(last) - 2
    return not (last[-1:].isalpha() or last.endswith(",")) or last.istitle()


def _is_talk(prose: str, labels: Sequence[Label]) -> bool:
    stamped = (
        label.stamps or _STAMP_ABOVE.search(prose[max(0, label.start - 50) : label.start]) for label in labels
    )
    if 2 * sum(map(bool, stamped)) > len(labels):
        return True
    ends = [*(label.start for label in labels[1:]), len(prose)]
    said = [_PARAGRAPH.findall(prose, label.end, end)[0] for label, end in zip(labels, ends, strict=True)]
    speakers = [speaker for speaker, _ in groupby(label.speaker for label in labels)]
    spoken = sum(bool(_SIGN_OF_SPEECH.search(words)) for words in said)
    if 2 * len(speakers) >= 3 * len(set(speakers)):  # The same people speak again.
        return 4 * spoken >= len(said) or all(words.rstrip().endswith(".") for words in said)
    labelled = sum(map(len, said)) + sum(label.end - label.start for label in labels)
    return len(speakers) > 1 and 3 * spoken >= len(said) and 2 * labelled > len(prose)
