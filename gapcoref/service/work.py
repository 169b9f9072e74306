"""A request's body becomes work for the resolver, by the readers and writers of `gapcoref resolve`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from e2e_coref.mentions.aliases import Groups
from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import ARGUMENT, InputRecord, records_in_json
from gapcoref.batch.rendering import passage_in
from gapcoref.batch.writers.text import render as render_json
from gapcoref.data_prep.formats.jsonlines import JSON_START, json_line, json_object
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import decode_with_encoding
from gapcoref.resolving.aliases import checked_aliases
from gapcoref.resolving.resolver import Mentions, Resolver
from gapcoref.resolving.results import Resolution
from gapcoref.service.queueing import Work
from gapcoref.service.schemas import ChoiceQuestion

BODY = "the body"


@dataclass(frozen=True)
class _Resolving:
    """These are all the options that the model sees, so requests that agree on them can share a batch."""

    resolver: Resolver
    mentions: Mentions
    aliases: Groups

    def __call__(self, passages: Iterable[Any]) -> Iterator[Resolution]:
        return self.resolver.resolve_many(passages, mentions=self.mentions, aliases=self.aliases)


def with_query(options: JobOptions, query: Mapping[str, Any]) -> JobOptions:
    """Adds a request's options to the server's, and refuses those that would have no effect."""
    groups = (filter(str.strip, names.split("|")) for names in query.get("aliases", ()))
    aliases = checked_aliases(map(str.strip, names) for names in groups)
    asked = replace(options, **{**query, "aliases": aliases})
    asked.refuse_idle(lambda name: "rewrite=true" if name == "rewrite" else name)
    return asked


def text_of(body: bytes) -> str:
    return decode_with_encoding(body, BODY)[0]


def is_json(text: str, content_type: str) -> bool:
    """JSON may come as text/plain, which is the default of JavaScript's `fetch`."""
    return not content_type.lower().startswith("text/") or bool(JSON_START.match(text))


def records_in(text: str, options: JobOptions, *, as_json: bool) -> list[InputRecord]:
    if not as_json:
        return [InputRecord(ARGUMENT, None, text)]
    if not text.strip():
        raise InputError('the body is empty; send a record such as {"text": "Mary lost her keys."}')
    return records_in_json(text, BODY, options)


def resolving(
    resolver: Resolver,
    records: Sequence[InputRecord],
    options: JobOptions,
    render: Callable[[InputRecord, Resolution, JobOptions], bytes] = render_json,
) -> Work:
    passages = []
    for index, record in enumerate(records):
        try:
            passages.append(passage_in(record, options))
        except InputError as error:
            raise InputError(f"record {index + 1}: " * (len(records) > 1) + error.cause) from None
    run = _Resolving(resolver, options.mentions, options.aliases)
    return Work(run, passages, lambda index, result: render(records[index], result, options))


def choosing(resolver: Resolver, text: str, options: JobOptions) -> Work:
    record = json_object(text.encode())
    question = ChoiceQuestion.model_validate(record)
    passage = passage_in(InputRecord(BODY, None, record), options)
    choose: Any = partial(resolver.choose, pronoun=question.pronoun, candidates=question.candidates)
    return Work(partial(map, choose), [passage], lambda _, choice: json_line(choice.to_json()).encode())
