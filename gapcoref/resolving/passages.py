"""Turns every form of input into one text with its words."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, TypeAlias, get_args

from e2e_coref.mentions.given import check_density
from gapcoref.data_prep.core.documents import Document, spaces_after
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.formats.json_documents import text_span
from gapcoref.data_prep.formats.raw_text import parted_at
from gapcoref.data_prep.formats.turns import as_json, dialogue_of, speaker_label
from gapcoref.data_prep.text.blocks import Layout, TextFormat, Turn
from gapcoref.data_prep.text.mail import is_saved_mail, text_of_mail
from gapcoref.data_prep.text.reading import read_text, read_turns
from gapcoref.data_prep.text.tokenising import TokenisedText, cut_sentences, spell_out
from gapcoref.data_prep.utilities.errors import InputError

Text: TypeAlias = str | Sequence[Sequence[str]] | Sequence[Mapping[str, Any]] | Mapping[str, Any]
"""A string, sentences of words, turns or chat messages, or a record that holds one of these."""


_TURNS = ("turns", "messages")


@dataclass(frozen=True)
class Passage:
    """One input as a text, with its words, its layout and the record that it came in."""

    text: str
    tokenised: TokenisedText
    words: tuple[str, ...]
    """The words as they were given, including blank ones, which the model does not see."""
    turns: tuple[Turn, ...] = ()
    """The turns that were given as a list. Those of a transcript are only in `layout`."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    layout: Layout = field(default_factory=Layout)
    """The text's blocks and markup. It is empty for words that were given in sentences."""
    turns_field: str = "turns"
    """The key in `fields` that holds the turns."""

    def prose(self, start: int, end: int) -> str:
        """Gives the words between two offsets, on one line and without markup."""
        first, last = self.tokenised.word_span(TextSpan(start, end)) or (0, -1)
        document = self.tokenised.document
        spaces = self._spaces[first : last + 1]
        return "".join(
            word + " " * space for word, space in zip(document.words[first : last + 1], spaces, strict=True)
        ).rstrip()

    @cached_property
    def _spaces(self) -> tuple[bool, ...]:
        return spaces_after(self.tokenised.document)


def passage_of(
    given: object, max_characters: int, *, text_field: str | None = None, text_format: TextFormat = "auto"
) -> Passage:
    """Checks an input of any accepted form, and reads its layout and its words."""
    if text_format not in (formats := get_args(TextFormat)):
        raise InputError(f"text_format must be one of {', '.join(formats)}, not {text_format!r:.40}")
    if isinstance(given, str):
        return _of_text(given, max_characters, text_format, decodes=text_format in ("auto", "email"))
    if isinstance(given, Mapping):
        fields = {key: as_json(value) if key in _TURNS else value for key, value in given.items()}
        return replace(_of_record(fields, max_characters, text_field, text_format), fields=fields)
    if not isinstance(given, list | tuple):
        raise InputError(
            f"expected a string, sentences of words, turns or a record, not {type(given).__name__}"
        )
    if given and isinstance(given[0], str):
        raise InputError(
            "a list of strings is ambiguous: give several texts to resolve_many, "
            'and words in their sentences, as [["Mary", "won", "."]]'
        )
    if given and isinstance(as_json(given[0]), Mapping):
        turns = as_json(given)
        return replace(_of_turns(turns, max_characters, text_format), fields={"turns": turns})
    return _of_sentences(given, None, max_characters)


def with_results(fields: Mapping[str, Any], results: Mapping[str, Any]) -> dict[str, Any]:
    """Adds results to a user's fields. The user's own "clusters" is kept as "input_clusters", and so on."""
    same = {name for name in ("text", "text_start") if fields.get(name) in (None, results.get(name))}
    kept = {kept_name(name, fields): fields[name] for name in results if name in fields and name not in same}
    return {**fields, **results, **kept}


def kept_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name = f"input_{name}"
    return name


def with_given_mentions(passage: Passage) -> Passage:
    """Marks the record's "mentions" in the passage's document, each as a cluster of one."""
    given, text = passage.fields.get("mentions"), passage.text
    if not isinstance(given, list | tuple):
        raise InputError(
            'with mentions given, a record needs "mentions" in characters, '
            'such as {"text": "Ann said she won.", "mentions": [[0, 3], [9, 12]]}'
        )
    if "sentences" in passage.fields and not passage.turns and text not in passage.fields.values():
        raise InputError('"mentions" count the characters of a "text"; for words, use `gapcoref predict`')
    mentions = [text_span(mention, text) for mention in given]
    tokenised = parted_at(mentions, text, passage.tokenised)
    spans = set()
    for mention in mentions:
        if (span := tokenised.word_span(mention)) is None:
            raise InputError(f"the mention {list(mention)} holds no word")
        spans.add(span)
    document = tokenised.document.with_clusters(tuple((span,) for span in sorted(spans)))
    check_density(document)
    return replace(passage, tokenised=replace(tokenised, document=document), words=document.words)


def _of_record(
    record: Mapping[str, Any], limit: int, text_field: str | None, text_format: TextFormat
) -> Passage:
    name = text_field or next(
        (key for key in ("text", "turns", "sentences", "messages") if key in record), None
    )
    if name is None or name not in record:
        wanted = f'"{text_field}"' if text_field else '"text", "turns", "messages" or "sentences"'
        raise InputError(f"the record has no {wanted}; its fields are {str(list(record))[:200]}")
    if name in _TURNS:
        return replace(_of_turns(record[name], limit, text_format, name), turns_field=name)
    if name == "sentences":
        return _of_sentences(record[name], record.get("speakers"), limit)
    if not isinstance(record[name], str):
        raise InputError(f'"{name}" must be a string, not {record[name]!r:.40}')
    return _of_text(record[name], limit, text_format, decodes=text_format == "email")


def _check_length(characters: int, limit: int) -> None:
    if characters > limit:
        raise InputError(
            f"the text has {characters:,} characters and the limit is {limit:,}; "
            "split it, or raise --max-characters (max_characters in Python)"
        )


def _of_text(text: str, limit: int, text_format: TextFormat, *, decodes: bool) -> Passage:
    if decodes and is_saved_mail(text):
        text, text_format = text_of_mail(text.encode("utf-8", "replace")), "email"
    _check_length(len(text), limit)
    tokenised, layout = read_text(text, text_format)
    return Passage(text, tokenised, tokenised.document.words, layout=layout)


def _of_turns(turns: Any, limit: int, text_format: TextFormat, name: str = "turns") -> Passage:
    """Makes a passage whose text is the turns' texts, one on each line."""
    if not isinstance(turns, list | tuple):
        raise InputError(f'"{name}" must be a list, not {turns!r:.40}')
    speakers, texts, tool_results = dialogue_of(turns)
    _check_length(sum(map(len, texts)) + len(texts) - 1, limit)
    tokenised, layout = read_turns(speakers, texts, text_format, tool_results)
    return Passage("\n".join(texts), tokenised, tokenised.document.words, layout.turns, layout=layout)


def _of_sentences(sentences: Any, speakers: Any, limit: int) -> Passage:
    """Makes a passage whose text is the given words, spaced as English would have it."""
    if not _is_nested(sentences) or not all(isinstance(word, str) for word in chain(*sentences)):
        raise InputError('"sentences" must be a list of lists of words, as [["Mary", "won", "."]]')
    words = tuple(chain(*sentences))
    _check_length(sum(map(len, words)), limit)
    if speakers is not None:
        if not _is_nested(speakers) or list(map(len, speakers)) != list(map(len, sentences)):
            raise InputError('"speakers" must have the shape of "sentences": one speaker for each word')
        speakers = tuple(
            speaker_label(who) for who, word in zip(chain(*speakers), words, strict=True) if word.strip()
        )
    visible = ([word for word in sentence if word.strip()] for sentence in sentences)
    return Passage(*spell_out(Document("", cut_sentences(visible), speakers=speakers)), words)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, list | tuple) for item in value)
