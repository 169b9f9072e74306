"""Writes answers as a table with a row for each mention."""

import codecs
from collections.abc import Iterable, Iterator
from typing import Any

from gapcoref.batch.answers import Answer, Options
from gapcoref.batch.saved_answers import name_of, result_of
from gapcoref.data_prep.formats.tables import format_table
from gapcoref.resolving.mentions import Mention
from gapcoref.resolving.results import Resolution

_OF_A_MENTION = ("start", "end", "text", "head", "kind", "confidence", "word_start", "word_end")
COLUMNS = ("id", "cluster", "entity", "type", "pronouns", *_OF_A_MENTION, "is_main", "speaker")


def save_csv(options: Options, answers: Iterable[Answer], output: Any) -> None:
    # Without the mark, Excel reads UTF-8 as Windows-1252.
    output.write(codecs.BOM_UTF8 + format_table([list(COLUMNS)], ",").encode())
    for answer in answers:
        result = result_of(answer, options)
        name = name_of(answer, result)
        rows = [[name, *map(str, row)] for row in _rows(result)]
        output.write(format_table(rows, ",").encode("utf-8", "backslashreplace"))


def _rows(result: Resolution) -> Iterator[tuple[object, ...]]:
    """In the order of the text. Clusters are numbered from 1, as the terminal shows them."""
    entities = [(result.prose(c.main), c.type or "", " ".join(c.pronouns)) for c in result.clusters]
    placed = [(mention, index) for index, cluster in enumerate(result.clusters) for mention in cluster]
    placed.sort(key=lambda pair: (pair[0].start, -pair[0].end))
    speakers = _speakers(result, [mention for mention, _ in placed])
    for (mention, index), speaker in zip(placed, speakers, strict=True):
        own = (getattr(mention, name) for name in _OF_A_MENTION)
        yield index + 1, *entities[index], *own, mention == result.clusters[index].main, speaker


def _speakers(result: Resolution, mentions: list[Mention]) -> Iterator[str]:
    """Who says each of the mentions, which are in order: the speaker of its innermost quote or turn."""
    waiting = [(turn.start, turn.end, turn.speaker) for turn in result.turns]
    waiting += [(q.start, q.end, result.prose(q.speaker.main)) for q in result.quotes if q.speaker]
    waiting.sort(key=lambda speech: (-speech[0], speech[1]))
    around: list[tuple[int, int, str]] = []
    for mention in mentions:
        while waiting and waiting[-1][0] <= mention.start:
            around.append(waiting.pop())
        while around and around[-1][1] <= mention.start:
            around.pop()
        yield around[-1][2] if around else ""
