"""WinoBias, Winogender and a control set as GAP rows, and GAP's test weights. For evaluation only."""

import json
import re
from importlib.resources import files
from itertools import product

from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.english.words import FEMININE, MASCULINE, PLURAL
from gapcoref.data_prep.utilities.text_files import read_text

WINOBIAS_ID = re.compile(
    r"winobias-(?P<type>type[12])-(?P<stereotype>pro|anti)-(?P<sentence>(?:dev|test)-\d+)"
)
WINOGENDER_ID = re.compile(r"winogender-(?P<template>.+)\.(?P<form>male|female|neutral)")
CONTROL_ID = re.compile(r"control-(?P<clue>[a-z]+)-(?P<sentence>\d+)\.(?P<form>male|female)")

_PRONOUN = re.compile(rf"\b(?:{'|'.join(sorted(MASCULINE | FEMININE | PLURAL))})\b", re.IGNORECASE)


def _with_article(*nouns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:(?:the|an?) +)?({'|'.join(map(re.escape, nouns))})\b", re.IGNORECASE)


def _first(pattern: re.Pattern[str], text: str, start: int = 0) -> TextSpan:
    return TextSpan(*next(pattern.finditer(text, start)).span())


def load_winobias() -> list[GapExample]:
    """All 3,168 sentences. A and B are the first two occupations, in the order of the text."""
    folder = fetch("winobias") / "WinoBias/wino/data"
    lists = (read_text(folder / f"{gender}_occupations.txt") for gender in ("male", "female"))
    occupation = _with_article(*(line.strip() for listed in lists for line in listed.splitlines()))
    examples = []
    for kind, stereotype, split in product(("type1", "type2"), ("pro", "anti"), ("dev", "test")):
        for line in read_text(folder / f"{stereotype}_stereotyped_{kind}.txt.{split}").splitlines():
            number, sentence = line.strip().split(" ", 1)
            examples.append(
                _winobias_row(f"winobias-{kind}-{stereotype}-{split}-{number}", sentence, occupation)
            )
    return examples


def _winobias_row(id: str, sentence: str, occupation: re.Pattern[str]) -> GapExample:
    """The first bracket holds the answer, and the second the pronoun."""
    parts = re.split(r"\[ *|\]", sentence)
    text = "".join(parts)
    answer_end, pronoun_start = len("".join(parts[:2])), len("".join(parts[:3]))
    people = list(occupation.finditer(text))
    answer = next(person for person in people if person.start() < answer_end <= person.end())
    other = next(person for person in people if person[1].lower() != answer[1].lower())
    a, b = sorted(TextSpan(*person.span()) for person in (answer, other))
    is_a = a == answer.span()
    return GapExample(id, text, _first(_PRONOUN, text, pronoun_start), a, b, (is_a, not is_a))


def load_winogender() -> list[GapExample]:
    """All 720 sentences. A is the occupation and B the other participant."""
    examples = []
    for line in read_text(fetch("winogender") / "data/all_sentences.tsv").splitlines()[1:]:
        name, text = line.split("\t")
        occupation, participant, answer, *_ = name.split(".")
        a, b = (_first(_with_article(noun), text) for noun in (occupation, participant))
        id = f"winogender-{name.removesuffix('.txt')}"
        examples.append(GapExample(id, text, _first(_PRONOUN, text), a, b, (answer == "0", answer == "1")))
    return examples


def load_control() -> list[GapExample]:
    """Model-written texts with a man and a woman, each with "he" and with "she". Gender alone decides."""
    lines = files(__package__).joinpath("gender_control.txt").read_text(encoding="utf-8").splitlines()
    return [
        _control_row(number, *line.split(" ", 1), form=form)
        for number, line in enumerate((line for line in lines if not line.startswith("#")), 1)
        for form in ("male", "female")
    ]


def _control_row(number: int, clue: str, template: str, *, form: str) -> GapExample:
    text, spans = "", {}
    for part in re.split(r"(\[.*?\]|\{.*?\})", template):
        mark, words = "", part
        if part.startswith("["):
            mark, words = part[1], part[3:-1]
        elif part.startswith("{"):
            mark, words = "pronoun", part[1:-1].split("/")[form == "female"]
        spans[mark] = TextSpan(len(text), len(text) + len(words))
        text += words
    a, b = sorted((spans["m"], spans["f"]))
    is_a = a == spans[form[0]]
    return GapExample(f"control-{clue}-{number}.{form}", text, spans["pronoun"], a, b, (is_a, not is_a))


def load_gap_weights() -> dict[str, tuple[float, float]]:
    """The trimmed weights of Kocijan et al. (2021) for the A and B decisions, by row of GAP's test set."""
    weights = json.loads(read_text(fetch("gap_weights") / "linear_weights_trimmed.json"))
    return {id: (weights[f"{id}a"], weights[f"{id}b"]) for id in (decision[:-1] for decision in weights)}
