"""From an answer's JSON back to a result, for the outputs that are written once a batch is whole."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gapcoref.batch.answers import ARGUMENT, Answer, Options
from gapcoref.batch.records import STANDARD_INPUT_NAME
from gapcoref.data_prep.errors import InputError
from gapcoref.resolving.mentions import Cluster, Mention
from gapcoref.resolving.passages import Passage, passage_of
from gapcoref.resolving.quotes import Quote
from gapcoref.resolving.results import Resolution


def result_of(answer: Answer, options: Options) -> Resolution:
    data = json.loads(answer.data)
    clusters = tuple(map(_cluster, data["clusters"]))

    def quote(saved: dict[str, Any]) -> Quote:
        speaker = saved["speaker"] and Cluster(main := Mention(**saved["speaker"]), (main,))
        speaker = speaker if saved["cluster"] is None else clusters[saved["cluster"]]
        return replace(Quote(**saved), speaker=speaker)

    passage = _passage(data, answer, options)
    return Resolution(passage.text, clusters, passage, quotes=tuple(map(quote, data["quotes"])))


def name_of(answer: Answer, result: Resolution) -> str:
    """The record's id, or else where it stands."""
    if (given := result.fields.get("id")) is not None:
        return str(given)
    source = "text" if answer.source in (ARGUMENT, STANDARD_INPUT_NAME) else answer.source
    return source if answer.line is None else f"{source}, line {answer.line}"


def _cluster(saved: dict[str, Any]) -> Cluster:
    mentions = tuple(Mention(**mention) for mention in saved["mentions"])
    return Cluster(Mention(**saved["main"]), mentions, saved.get("type"))


def _passage(data: dict[str, Any], answer: Answer, options: Options) -> Passage:
    """An answer always has a text, which may have been made of the record's turns or sentences."""
    text_format, limit = options.format_of(answer.source), len(data["text"]) + 1
    with suppress(InputError):
        others = {key: value for key, value in data.items() if key != "text"}
        if (passage := passage_of(others, limit, text_format=text_format)).text == data["text"]:
            return passage
    return passage_of(data, limit, text_format=text_format)
