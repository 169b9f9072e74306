"""A table has a row for each mention."""

import codecs
from collections.abc import Iterable, Iterator

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, output_stream
from gapcoref.data_prep.formats.tables import format_table
from gapcoref.resolving.mentions import Mention
from gapcoref.resolving.results import Resolution

_OF_A_MENTION = ("start", "end", "text", "head", "kind", "confidence", "word_start", "word_end")
COLUMNS = ("id", "cluster", "entity", "type", "pronouns", *_OF_A_MENTION, "is_main", "speaker")


def write(parts: Iterable[OutputPart], job: Job) -> None:
    with output_stream(job.out) as stream:
        # Without the byte order mark, Excel reads UTF-8 as Windows-1252.
        stream.write(codecs.BOM_UTF8 + format_table([list(COLUMNS)], ",").encode())
        stream.writelines(part.data for part in parts)


def render(record: InputRecord, result: Resolution, _: JobOptions) -> bytes:
    rows = [[record.name, *map(str, row)] for row in _rows(result)]
    return format_table(rows, ",").encode("utf-8", "backslashreplace")


def _rows(result: Resolution) -> Iterator[tuple[object, ...]]:
    """Rows follow the order of the text, and clusters are numbered from 1, as in a terminal."""
    entities = [(result.prose(c.main), c.type or "", " ".join(c.pronouns)) for c in result.clusters]
    placed = [(mention, index) for index, cluster in enumerate(result.clusters) for mention in cluster]
    placed.sort(key=lambda pair: (pair[0].start, -pair[0].end))
    speakers = _speakers(result, [mention for mention, _ in placed])
    for (mention, index), speaker in zip(placed, speakers, strict=True):
        own = (getattr(mention, name) for name in _OF_A_MENTION)
        yield index + 1, *entities[index], *own, mention == result.clusters[index].main, speaker


def _speakers(result: Resolution, mentions: list[Mention]) -> Iterator[str]:
    """Each of the sorted mentions is said by the speaker of the innermost quote or turn around it."""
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
