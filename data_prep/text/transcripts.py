"""Finds the turns of a transcript that was typed as text.

Labels that are spelt as names show that a text is a transcript, and where its labels stand. Any label in such
a place then opens a turn.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import regex

from gapcoref.data_prep.english.words import (
    FIRST_PERSON,
    FUNCTION_WORDS,
    PREPOSITIONS,
    SECOND_PERSON,
    TITLES,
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
"""Labels of a form or a manual. They do not make a text a transcript."""
_MONTHS = word_set("january february march april may june july august september october november december")
_OF_A_CLAUSE = (FUNCTION_WORDS - PREPOSITIONS - word_set("the a and my our do")) | word_set("said wrote")

_TIME = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?:\s?[AaPp]\.?[Mm]\b\.?)?"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_MOMENT = rf"(?:{_DATE}[, \tT]{{1,3}})?{_TIME}Z?(?:[ ]?(?:-->|[-–])[ ]?{_TIME})?"
_STAMP = rf"(?:\[{_MOMENT}\]|\({_MOMENT}\)|{_MOMENT})"
_ANY = r"[^\s:][^:\r\n]{0,59}?"
_LABEL = regex.compile(
    rf"""(?<![^\r\n]) [ \t]*+
    (?: (?P<stamp>{_STAMP}) (?:[ ][-–|])? [ \t]*+ | (?P<line_number>\d\d?) [ \t]++ )?+
    (?: (?P<zoom> From [ ]++ (?P<label>{_ANY}) [ ]++ [Tt]o [ ]++ [^:\r\n]{{1,60}}+ :(?=\s) )
      | (?P<court> (?P<label>[QA]) (?:\.[ \t]|[ ][ ]|\t) )
      | (?P<brackets> [\[(<] (?P<label>[^\[\]()<>:\r\n]{{1,60}}+) [\])>] )                  # [Ann] Hello
        (?: [ ]*+ :(?=\s) | (?P<alone> [ \t]++ (?P<stamp>{_STAMP}) ) (?=[ \t]*+[\r\n]) | (?=[ \t]++\S) )
      | (?P<label>{_ANY}) (?: [ \t]*+ (?<!\d) (?P<stamp>{_STAMP}) )? [ ]*+ :(?=\s)          # Ann: Hello
      | (?P<label>{_ANY}) (?P<alone> [ \t]++ (?P<stamp>{_STAMP}) ) (?=[ \t]*+[\r\n]) )      # Ann  0:03
    """,
    regex.VERBOSE,
)
_PARTS = regex.compile(
    r"[^\p{L}\p{N}+]*+(?P<name>[^(]*?[\p{L}\p{N}_.]\p{M}*+)(?P<symbols>[^\p{L}\p{N}(]*+)(?P<remark>\(.*)?"
)
_CAPITALISED = r"[\p{Lu}\p{Lo}][\w'’.-]{0,30}+"
_NAME = regex.compile(
    rf"{_CAPITALISED}(?: +(?:(?:de|van|von|der|al|bin|la|and|&) )?(?:{_CAPITALISED}|\#?\d{{1,3}})){{0,3}}"
    r"|\p{Ll}[\w.-]{1,30}+(?: [\p{Ll}\d][\w.-]{0,30}+)?"
)
_STAMPS = re.compile(
    rf"(?<![^\r\n])(?:\d+\r?\n)?{_STAMP}(?=[ \t]*+(?:[\r\n]|\Z))|\[{_MOMENT}\]|\({_MOMENT}\)"
)
"""Alone on a line, with any number above it, or in brackets."""
_STAMP_ABOVE = re.compile(rf"^{_STAMP}\s*\Z", re.MULTILINE)
_VERSE = re.compile(r" ([1-9]\d?):(\d\d)")
_ODD_SPACE = regex.compile(r"\x1b\[[0-9;]{0,20}m|[^\S \t\r\n]|\p{Cf}")
"""A terminal's colour code, a space that does not break, or a mark of direction."""
_LINE_NUMBER = re.compile(r"(?<![^\r\n])[ \t]*+\d\d?(?=\s)")
_PARAGRAPH = re.compile(r"\s*+(?:[^\r\n]++(?:\r\n|\r|\n)?(?![^\S\r\n]*+[\r\n]))*+[^\r\n]*+")
_WRAPPED = re.compile(r"[a-z,](?:\r\n?|\n)[ \t]*+[a-z][^:\r\n]*+(?![^\r\n])")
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
    place: frozenset[str]
    """What stands around the name: some of the groups of `_LABEL`, and "item" in a list."""
    symbols: str
    remark: str
    """As in "Ann (host)"."""


def find_labels(prose: str, items: Sequence[int], *, is_sure: bool) -> list[Label]:
    """Those of a transcript, or none if the text seems to be something else. `items` of lists begin there."""
    prose = _ODD_SPACE.sub(lambda found: " " * len(found[0]), prose)
    labels = [_label(found, items) for found in _LABEL.finditer(prose)]
    labels = [own for own in labels if _is_timed(own) or not _is_a_clause(own.speaker)]
    counts = Counter(own.speaker.casefold() for own in labels)
    labels = [own for own in labels if "court" not in own.place or "q" in counts]  # "A." also opens a list.
    is_wrapped = bool(_WRAPPED.search(prose))
    labels = [
        own
        for before, own in pairwise([None, *labels])
        if own
        and (own.stamps or counts[own.speaker.casefold()] > 1 or _opens(prose, own, before, is_wrapped))
    ]
    if 2 * sum(map(_is_timed, labels)) > len(labels):  # A message may have several lines.
        speakers = {own.speaker for own in labels if own.stamps}
        labels = [own for own in labels if own.speaker in speakers or _speaks(prose, own)]
    if _are_verses(prose, labels):
        return []
    # Two people who take turns are speakers, even if one is called Weeks.
    is_a_pair = len(counts) == 2 and len(labels) > 2 and any(map(_may_speak, counts))
    named = [
        own
        for own in labels
        if (is_sure and own.place.isdisjoint(("brackets", "item")))
        or ((is_a_pair or _may_speak(own.speaker)) and _is_named(prose, own, counts))
    ]
    places, speakers = {own.place for own in named}, {own.speaker for own in named}
    labels = [own for own in labels if own.place in places]
    # Someone who speaks twice with another label between is answered, however that label is spelt.
    evidence = (
        [own for own in labels if is_a_pair or _may_speak(own.speaker)] if len(speakers) == 1 else named
    )
    return _told_apart(labels) if is_sure or (len(named) > 1 and _is_talk(prose, evidence)) else []


def stamps_in(prose: str, labels: Sequence[Label]) -> list[tuple[int, int]]:
    """A transcript's time stamps, and the numbers of its lines if it is a court's."""
    prose = _ODD_SPACE.sub(lambda found: " " * len(found[0]), prose)
    found = [stamp for label in labels for stamp in label.stamps]
    found += [stamp.span() for stamp in _STAMPS.finditer(prose)]
    if 2 * sum("line_number" in label.place for label in labels) > len(labels):
        found += [number.span() for number in _LINE_NUMBER.finditer(prose)]
    return found


def _label(found: regex.Match[str], items: Sequence[int]) -> Label:
    start, end = found.span("label")
    opening = found.start("zoom" if found["zoom"] else "brackets" if found["brackets"] else "label")
    stamps = [(first, opening if first < opening else stop) for first, stop in found.spans("stamp")]
    place = {group for group, text in found.groupdict().items() if text and group != "label"}
    place |= {"item"} if bisect_left(items, found.start()) < bisect_right(items, start) else set()
    parts = _PARTS.fullmatch(found.string, start, end)
    name = parts.span("name") if parts else (start, end)
    symbols, remark = (parts["symbols"].strip(), parts["remark"] or "") if parts else ("", "")
    speaker = " ".join(found.string[slice(*name)].split()) or "?"
    return Label(speaker, found.start(), found.end(), name, stamps, frozenset(place), symbols, remark)


def _is_timed(label: Label) -> bool:
    """Any line of prose may end in a time, but few have a time and a colon."""
    return bool(label.stamps) and "alone" not in label.place


def _is_a_clause(name: str) -> bool:
    """As "Here is the plan" and "Ada asked" are."""
    first, *others = name.split()
    in_lower_case = [word for word in others if word.islower()]
    if not in_lower_case or (len(others) == 1 and first.islower() and first not in _OF_A_CLAUSE):
        return len(others) > 5
    is_a_verb = others[-1].islower() and others[-1].endswith("ed") and first.lower() != "the"
    return (
        is_a_verb
        or others[-1] in PREPOSITIONS
        or len(others) > 3
        or not _OF_A_CLAUSE.isdisjoint([first.lower(), *in_lower_case])
    )


def _opens(prose: str, label: Label, before: Label | None, is_wrapped: bool) -> bool:
    """False where wrapping alone may have put a label first, or where the line before introduces it."""
    lines = prose[max(0, label.start - 200) : label.start].splitlines()
    last = lines[-1].strip() if lines else ""
    runs_on = last[-1:].isalpha() or last.endswith(",")
    if not before:
        return not runs_on or last.istitle()
    if last.endswith(":") and not prose[before.end : label.start].isspace():
        return _speaks(prose, label)
    is_a_turn_s_line = before.end > label.start - len(last) - 2  # A turn need not end in a full stop.
    is_cut = last.rpartition(" ")[2] in PREPOSITIONS and not is_a_turn_s_line
    return not (is_cut or (runs_on and is_wrapped and len(last) > 50 and label.speaker.islower()))


def _speaks(prose: str, label: Label) -> bool:
    return bool(_SIGN_OF_SPEECH.search(prose[label.end : label.end + 100].split("\n")[0]))


def _may_speak(name: str) -> bool:
    parts = _INNER_CAPITAL.sub(" ", name).lower().replace(".", "").split()
    *others, last = [word for word in parts if not word.lstrip("#").isdigit()] or [name]
    if name in ("A", "I", "Me", "You", "me", "you") or last == "may" or (others and last == "day"):
        return True
    if others[:1] and others[0] in TITLES:
        return True
    if last in FUNCTION_WORDS:  # "Speaker A" and "Anh Do" may speak, and "What To Do" may not.
        return len(others) == 1 and others[0] not in FUNCTION_WORDS | _FIELDS and name.split()[-1].istitle()
    return _FIELDS.isdisjoint((last, last.removesuffix("s"))) and others[:1] != ["dear"]


def _is_named(prose: str, label: Label, counts: Counter[str]) -> bool:
    """Whether a label has more than its place to speak for it. "Tracking: 1Z 55" and "(Laughs) I" do not."""
    if "brackets" in label.place and not (label.stamps or re.search(r"[^\W\d]{2}", label.speaker)):
        return False
    if counts[label.speaker.casefold()] > 1 or _is_timed(label):
        return True
    line = "".join(prose[label.end : label.end + 100].splitlines()[:1])
    is_a_value = any(map(str.isdigit, line)) and not _WORD.search(line)
    is_an_aside = "brackets" in label.place and not (label.stamps or re.search(r"[A-Z]{2}|\d", label.speaker))
    return bool(_NAME.fullmatch(label.speaker)) and not (is_a_value or is_an_aside or "item" in label.place)


def _are_verses(prose: str, labels: Sequence[Label]) -> bool:
    """The numbers of "Job 23:10" and "Luke 4:31" do not run on as "Ann 10:32" and "Bo 10:33" do."""
    found = [_VERSE.fullmatch(prose, own.stamps[0][0] - 1, own.end) for own in labels if "alone" in own.place]
    times = [60 * int(own[1]) + int(own[2]) for own in found if own and prose[own.start() - 1] not in " \t"]
    steps = [later - earlier for earlier, later in pairwise(times)]
    return len(times) == len(labels) and 2 * sum(0 <= step < 60 for step in steps) <= len(steps)


def _is_talk(prose: str, labels: Sequence[Label]) -> bool:
    stamped = (
        label.stamps or _STAMP_ABOVE.search(prose[max(0, label.start - 50) : label.start]) for label in labels
    )
    if 2 * sum(map(bool, stamped)) > len(labels):
        return True
    ends = [*(label.start for label in labels[1:]), len(prose)]
    said = [_PARAGRAPH.findall(prose, label.end, end)[0] for label, end in zip(labels, ends, strict=True)]
    speakers = [speaker for speaker, _ in groupby(label.speaker.casefold() for label in labels)]
    spoken = sum(bool(_SIGN_OF_SPEECH.search(words)) for words in said)
    if 2 * len(speakers) >= 3 * len(set(speakers)):  # The same people speak again.
        return 4 * spoken >= len(said) or all(words.rstrip().endswith(".") for words in said)
    labelled = sum(map(len, said)) + sum(label.end - label.start for label in labels)
    is_a_diary = _MONTHS.issuperset(speaker.split()[0] for speaker in speakers)
    return len(speakers) > 1 and 3 * spoken >= len(said) and 2 * labelled > len(prose) and not is_a_diary


def _told_apart(labels: list[Label]) -> list[Label]:
    """Ann is also "Ann (host)" and "ANN". "Al (Sales)" is not "Al (Legal)", nor is "Al" "Al ❤"."""
    spellings: dict[str, str] = {}
    remarks, symbols = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for own in labels:
        spellings.setdefault(key := own.speaker.casefold(), own.speaker)
        remarks[key] |= {own.remark} if re.match(r"\([A-Z][a-z]|\(\d", own.remark) else set()
        symbols[key].add(own.symbols)

    def speaker(own: Label) -> str:
        key = own.speaker.casefold()
        remark = own.remark * (len(remarks[key]) > 1 and own.remark in remarks[key])
        return " ".join(filter(None, (spellings[key], own.symbols * (len(symbols[key]) > 1), remark)))

    labels = [own._replace(speaker=speaker(own)) for own in labels]
    full_names = _full_names([own.speaker for own in labels])
    return [own._replace(speaker=full_names.get(own.speaker, own.speaker)) for own in labels]


def _full_names(speakers: Sequence[str]) -> dict[str, str]:
    """An interview labels Ann Li in full once, and then always as "Ann", "LI" or "AL". "Al" is another."""
    counts, answers = Counter(speakers), set(pairwise(speakers))
    owners, full_names = defaultdict(list), {}
    for speaker in counts:  # In the order of their first turns.
        if len(words := speaker.partition(",")[0].split()) > 1:
            initials = "".join(word[0] for word in words) * (not speaker.isupper())
            for form in {words[0], words[-1], words[0].upper(), words[-1].upper(), initials}:
                owners[form].append(speaker)
        elif len(fitting := owners[speaker]) == 1 == counts[fitting[0]] < counts[speaker]:
            is_another = (fitting[0], speaker) in answers or speaker == "ME"
            full_names[speaker] = speaker if is_another else fitting[0]
    return full_names
