"""JSON lines and plain text are written part by part, to a file or to standard output."""

import os
import sys
from collections.abc import Iterable

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import ARGUMENT, InputRecord
from gapcoref.batch.writers import OutputPart, is_gzip, output_stream
from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.utilities.messages import without_controls
from gapcoref.resolving import display
from gapcoref.resolving.results import Resolution
from gapcoref.rewriting.decontextualization import Chunk


def write(parts: Iterable[OutputPart], job: Job) -> None:
    with output_stream(job.out) as stream:
        for part in parts:
            stream.write(part.data)
            if not is_gzip(job.out):  # A pipe's reader gets each result at once.
                stream.flush()


def render(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    if options.output_format in ("text", "terminal"):
        return _as_text(record, result, options)
    in_ascii = options.output_format == "ascii_json"
    return json_line(result.to_json(**options.for_json), ensure_ascii=in_ascii).encode()


def _as_text(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    """A text is shown as lists, as its chunks, as rewritten, or with its mentions marked."""
    terminal, is_batch = options.output_format == "terminal", record.is_in_batch(options)
    if options.characters or options.quotes:
        lists = [display.cast_list(result.characters)] if options.characters else []
        lists += [display.quote_list(result._passage, result.quotes)] if options.quotes else []
        text = "\n\n".join(lists)
    elif options.chunks:
        chunks = result.chunks(options.chunks, threshold=options.threshold, speakers=options.speakers)
        text = "\n\n".join(f"{_title(chunk)}\n{chunk}" for chunk in chunks)
        text = without_controls(text) if terminal else text
    elif options.rewrite:
        text = result.rewrite(**options.for_rewrite)
        if not (terminal or is_batch or record.source == ARGUMENT):
            return record.encoding.mark + text.encode(record.encoding.codec, "replace")
        text = without_controls(text).removesuffix("\n") if terminal else text
    else:
        colour = terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        text = display.for_terminal(result._passage, result.clusters, colour=colour)
    if is_batch:
        text = f"==> {without_controls(record.name)} <==\n{text}\n"
    return f"{text}\n".encode(sys.stdout.encoding if terminal else "utf-8", "backslashreplace")


def _title(chunk: Chunk) -> str:
    parts = " > ".join(chunk.headings), "; ".join(chunk.entities)
    return f"[{chunk.start}:{chunk.end}] {' | '.join(filter(None, parts))}".rstrip()
