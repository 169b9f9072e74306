"""A table has a row for each mention, each character or each quotation."""

import codecs
from collections.abc import Callable, Iterable, Iterator

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, output_stream
from gapcoref.data_prep.formats.tables import format_table
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.results import Resolution

_OF_A_MENTION = ("start", "end", "text", "head", "kind", "confidence", "word_start", "word_end")
_MENTIONS = ("cluster", "entity", "type", "pronouns", *_OF_A_MENTION, "is_main", "speaker")
_CHARACTERS = ("cluster", "name", "aliases", "pronouns", "mentions", "quotes")
_QUOTES = ("start", "end", "text", "speaker", "cluster", "confidence", "addressee", "addressee_cluster")

_Rows = Iterator[tuple[object, ...]]


def write(parts: Iterable[OutputPart], job: Job) -> None:
    columns, _ = _table(job.options)
    with output_stream(job.out) as stream:
        # Without the byte order mark, Excel reads UTF-8 as Windows-1252.
        stream.write(codecs.BOM_UTF8 + format_table([["id", *columns]], ",").encode())
        stream.writelines(part.data for part in parts)


def render(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    _, rows_of = _table(options)
    rows = [[record.name, *map(str, row)] for row in rows_of(result)]
    return format_table(rows, ",").encode("utf-8", "backslashreplace")


def _table(options: JobOptions) -> tuple[tuple[str, ...], Callable[[Resolution], _Rows]]:
    if options.characters:
        return _CHARACTERS, _characters
    return (_QUOTES, _quotes) if options.quotes else (_MENTIONS, _mentions)


def _number(index: int | None) -> int | str:
    """Clusters are numbered from 1, as in a terminal."""
    return "" if index is None else index + 1


def _characters(result: Resolution) -> _Rows:
    for own in result.characters:
        names = own.name, " | ".join(own.aliases)
        yield _number(own.cluster), *names, " ".join(own.pronouns), own.mentions, own.quotes


def _quotes(result: Resolution) -> _Rows:
    """People have the names that the table of characters gives them, so that the two can be joined."""
    names: dict[int | None, str] = {
        own.cluster: own.name for own in result.characters if own.cluster is not None
    }

    def party(cluster: Cluster | None, index: int | None) -> tuple[str, int | str]:
        return names.get(index) or (result.prose(cluster.main) if cluster else ""), _number(index)

    for own in result.quotes:
        speaker, addressee = party(own.speaker, own.cluster), party(own.addressee, own.addressee_cluster)
        yield own.start, own.end, result.prose(own), *speaker, own.confidence, *addressee


def _mentions(result: Resolution) -> _Rows:
    """Rows follow the order of the text."""
    entities = [(result.prose(c.main), c.type or "", " ".join(c.pronouns)) for c in result.clusters]
    placed = [(mention, index) for index, cluster in enumerate(result.clusters) for mention in cluster]
    placed.sort(key=lambda pair: (pair[0].start, -pair[0].end))
    speakers = _speakers(result, [mention for mention, _ in placed])
    for (mention, index), speaker in zip(placed, speakers, strict=True):
        own = (getattr(mention, name) for name in _OF_A_MENTION)
        yield _number(index), *entities[index], *own, mention == result.clusters[index].main, speaker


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
