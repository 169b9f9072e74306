"""Every form of input, as one text with its words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import Any, NamedTuple, TypeAlias

from e2e_coref.given_mentions import check_density
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.formats.json_documents import text_span
from gapcoref.data_prep.raw_text import parted_at
from gapcoref.data_prep.tags import Tags
from gapcoref.data_prep.tokenising import TokenisedText, cut_sentences, spell_out, tokenise, tokenise_turns

Text: TypeAlias = str | Sequence[Sequence[str]] | Sequence[Mapping[str, Any]] | Mapping[str, Any]
"""A string, sentences of words, turns with a `speaker` and a `text`, or a record that holds one of these."""


class Turn(NamedTuple):
    speaker: str
    start: int
    end: int


@dataclass(frozen=True)
class Passage:
    text: str
    tokenised: TokenisedText
    words: tuple[str, ...]
    """As given, with any blank ones, which the model does not see."""
    turns: tuple[Turn, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    tags: Tags | None = None
    """Of the words of `tokenised.document`, once a model that has a tagger has read them."""


def passage_of(given: object, max_characters: int, *, text_field: str | None = None) -> Passage:
    if isinstance(given, str):
        return _of_text(given, max_characters)
    if isinstance(given, Mapping):
        return replace(_of_record(given, max_characters, text_field), fields=dict(given))
    if not isinstance(given, list | tuple):
        raise InputError(
            f"expected a string, sentences of words, turns or a record, not {type(given).__name__}"
        )
    if given and isinstance(given[0], str):
        raise InputError(
            "a list of strings is ambiguous: give several texts to resolve_many, "
            'and words in their sentences, as [["Mary", "won", "."]]'
        )
    if given and isinstance(given[0], Mapping):
        return replace(_of_turns(given, max_characters), fields={"turns": list(given)})
    return _of_sentences(given, None, max_characters)


def with_given_mentions(passage: Passage) -> Passage:
    """Its document marks the record's "mentions", each as a cluster of one."""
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


def _of_record(record: Mapping[str, Any], limit: int, text_field: str | None) -> Passage:
    name = text_field or next((key for key in ("text", "turns", "sentences") if key in record), None)
    if name is None or name not in record:
        wanted = f'"{text_field}"' if text_field else '"text", "turns" or "sentences"'
        raise InputError(f"the record has no {wanted}; its fields are {str(list(record))[:200]}")
    if name == "turns":
        return _of_turns(record[name], limit)
    if name == "sentences":
        return _of_sentences(record[name], record.get("speakers"), limit)
    if not isinstance(record[name], str):
        raise InputError(f'"{name}" must be a string, not {record[name]!r:.40}')
    return _of_text(record[name], limit)


def _check_length(characters: int, limit: int) -> None:
    if characters > limit:
        raise InputError(
            f"the text has {characters:,} characters and the limit is {limit:,}; "
            "split it, or raise --max-characters (max_characters in Python)"
        )


def _of_text(text: str, limit: int) -> Passage:
    _check_length(len(text), limit)
    tokenised = tokenise(text)
    return Passage(text, tokenised, tokenised.document.words)


def _of_turns(turns: Any, limit: int) -> Passage:
    """The text is the turns' texts, one a line."""
    if not isinstance(turns, list | tuple):
        raise InputError(f'"turns" must be a list, not {turns!r:.40}')
    for number, turn in enumerate(turns, 1):
        if not (isinstance(turn, Mapping) and isinstance(turn.get("text"), str) and "speaker" in turn):
            raise InputError(f'turn {number} needs a "speaker" and a "text" that is a string')
    texts = [turn["text"] for turn in turns]
    starts = list(accumulate((len(text) + 1 for text in texts), initial=0))
    _check_length(starts[-1] - 1, limit)
    placed = tuple(
        Turn(_speaker(turn["speaker"]), start, stop - 1)
        for turn, start, stop in zip(turns, starts, starts[1:], strict=False)
    )
    tokenised = tokenise_turns([turn.speaker for turn in placed], texts)
    return Passage("\n".join(texts), tokenised, tokenised.document.words, placed)


def _of_sentences(sentences: Any, speakers: Any, limit: int) -> Passage:
    """The text is the words, spaced as English would have it."""
    if not _is_nested(sentences) or not all(isinstance(word, str) for word in chain(*sentences)):
        raise InputError('"sentences" must be a list of lists of words, as [["Mary", "won", "."]]')
    words = tuple(chain(*sentences))
    _check_length(sum(map(len, words)), limit)
    if speakers is not None:
        if not _is_nested(speakers) or list(map(len, speakers)) != list(map(len, sentences)):
            raise InputError('"speakers" must have the shape of "sentences": one speaker for each word')
        speakers = tuple(
            _speaker(who) for who, word in zip(chain(*speakers), words, strict=True) if word.strip()
        )
    visible = ([word for word in sentence if word.strip()] for sentence in sentences)
    return Passage(*spell_out(Document("", cut_sentences(visible), speakers=speakers)), words)


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, list | tuple) for item in value)


def _speaker(given: Any) -> str:
    return "" if given in (None, "-") else str(given)
