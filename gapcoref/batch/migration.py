"""Releases up to 0.2.0 saved a batch's results as JSON whatever the output, so these are rendered now."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.rendering import passage_in
from gapcoref.batch.writers import OutputPart, writer_of
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.quotes import Quote
from gapcoref.resolving.results import Resolution


def rendered_from_json(part: OutputPart, options: JobOptions) -> OutputPart:
    saved = json.loads(part.data)
    record = InputRecord(part.source, part.line, saved)
    options = replace(options, mentions="detected", text_field=None, max_characters=len(saved["text"]) + 1)
    passage = passage_in(record, options)
    with suppress(InputError):  # The saved text may have been made of the record's turns or sentences.
        others = {key: value for key, value in saved.items() if key != "text"}
        if (original := passage_in(replace(record, value=others), options)).text == passage.text:
            passage = original
    clusters = tuple(
        Cluster(Mention(**c["main"]), tuple(Mention(**m) for m in c["mentions"]), c.get("type"))
        for c in saved["clusters"]
    )
    quotes = tuple(_quote(quote, clusters) for quote in saved.get("quotes", ()))
    result = Resolution(passage.text, clusters, passage, quotes=quotes)
    return part._replace(data=writer_of(options.output_format).render(record, result, options))


def _quote(saved: dict[str, Any], clusters: tuple[Cluster, ...]) -> Quote:
    alone = saved["speaker"] and Cluster(main := Mention(**saved["speaker"]), (main,))
    return replace(Quote(**saved), speaker=alone if saved["cluster"] is None else clusters[saved["cluster"]])
