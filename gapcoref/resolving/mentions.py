"""Mentions and clusters, and the choice of a cluster's main mention."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from e2e_coref.decoding import Decoded
from gapcoref.data_prep.documents import Span
from gapcoref.data_prep.english import (
    DETERMINERS,
    FIRST_PERSON,
    NEOPRONOUNS,
    NEUTER,
    PERSONAL,
    SECOND_PERSON,
    THIRD_PERSON,
    NameFinder,
    word_set,
)
from gapcoref.data_prep.heads import predict_head
from gapcoref.data_prep.tagged_names import name_finder
from gapcoref.data_prep.tags import EntityType, Tags
from gapcoref.resolving.passages import Passage

Kind = Literal["name", "phrase", "pronoun"]

_PRONOUNS = PERSONAL | DETERMINERS | word_set("who whom whose which what there here 's 'em ye y'all")
_BEFORE_A_VERB = word_set("i we he she they to n't not will would could should can may might must did")


@dataclass(frozen=True)
class Mention:
    """`text` is the code points `start:end` of the text, and the words `word_start:word_end`."""

    start: int
    end: int
    text: str
    word_start: int
    word_end: int
    kind: Kind
    confidence: float
    """That it belongs with the earlier mentions of its cluster; for the first, that the entity is new."""
    head: str = ""
    """Its main word, as in Universal Dependencies: "dog" in "the old dog", "Ann" in "Ann Li"."""
    head_start: int = -1

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Cluster:
    """The mentions of one entity, in the order of the text."""

    main: Mention
    """A name if there is one, else a noun phrase, else a pronoun."""
    mentions: tuple[Mention, ...]
    type: EntityType | None = None
    """None from a model that has no tagger."""

    @property
    def pronouns(self) -> tuple[str, ...]:
        """The personal pronouns among its mentions: the third person first, and then by frequency."""
        counts = Counter(mention.text.lower() for mention in self if mention.kind == "pronoun")
        forms = [form for form, _ in counts.most_common() if form in PERSONAL or form in NEOPRONOUNS]
        forms.sort(key=lambda form: form in FIRST_PERSON or form in SECOND_PERSON)
        return tuple("I" if form == "i" else form for form in forms)

    def __iter__(self) -> Iterator[Mention]:
        return iter(self.mentions)

    def __len__(self) -> int:
        return len(self.mentions)

    def __getitem__(self, index: int) -> Mention:
        return self.mentions[index]

    def __repr__(self) -> str:
        return f"Cluster({self.main.text!r}: {[mention.text for mention in self.mentions]})"

    def to_json(self) -> dict[str, Any]:
        return {
            "main": self.main.to_json(),
            "mentions": [mention.to_json() for mention in self.mentions],
            "type": self.type,
            "pronouns": list(self.pronouns),
        }


def clusters_of(passage: Passage, decoded: Decoded) -> tuple[Cluster, ...]:
    if len(passage.tokenised.offsets) < 2 and not passage.tokenised.document.clusters:
        return ()
    names = name_finder(passage.tokenised.document, passage.tags)
    numbers = [number for number, word in enumerate(passage.words) if word.strip()]

    def mention(span: Span) -> Mention:
        start, end = passage.tokenised.text_span(span)
        first, stop, confidence = numbers[span[0]], numbers[span[1]] + 1, round(decoded.confidence[span], 4)
        return Mention(
            start,
            end,
            passage.text[start:end],
            first,
            stop,
            _kind(span, names, passage.tags),
            confidence,
            *head_of(span, passage),
        )

    clusters = []
    for spans in sorted(map(sorted, decoded.clusters)):
        mentions = tuple(map(mention, spans))
        main = mentions[spans.index(_main(spans, names, passage.tags))]
        clusters.append(Cluster(main, mentions, _type(spans, mentions, passage.tags)))
    return tuple(clusters)


def head_of(span: Span, passage: Passage) -> tuple[str, int]:
    """The head word, and where it starts in the text."""
    document = passage.tokenised.document
    head = passage.tags.heads.get(span) if passage.tags else None
    head = predict_head(document, span) if head is None else head
    return document.words[head], passage.tokenised.offsets[head].start


def _type(spans: Sequence[Span], mentions: Sequence[Mention], tags: Tags | None) -> EntityType | None:
    """The commonest among its names and phrases, or else its pronouns. What is mostly "it" is no person."""
    if not tags:
        return None
    typed = [(tags.types[s], mention) for s, mention in zip(spans, mentions, strict=True) if s in tags.types]
    nouns = Counter(kind for kind, mention in typed if mention.kind != "pronoun")
    every = Counter(kind for kind, _ in typed)
    forms = [mention.text.lower() for mention in mentions if mention.kind == "pronoun"]
    if len(every) > 1 and 2 * sum(form in NEUTER for form in forms) > len(forms):
        del every["person"]
    return max(every, key=lambda kind: (nouns[kind], every[kind]), default=None)


def _kind(span: Span, names: NameFinder, tags: Tags | None) -> Kind:
    word = names.words[span[0]] if span[0] == span[1] else ""
    if word[:1].lower() + word[1:] in NEOPRONOUNS and (word.islower() or names.opens(span[0])):
        return "pronoun"
    if word.lower() in THIRD_PERSON and not word.isupper():  # Whatever a tagger makes of it.
        return "pronoun"
    if names.name(span):
        return "name"
    is_listed = word.lower() in _PRONOUNS
    if tags and word:
        is_listed = tags.xpos[span[0]].startswith("PRP") or (is_listed and tags.upos[span[0]] != "NOUN")
    return "pronoun" if is_listed else "phrase"


def _is_verb(span: Span, names: NameFinder, tags: Tags | None) -> bool:
    """The OntoNotes scheme lets a verb stand for its event: "Prices rose. It hurt." """
    if tags:
        return span[0] == span[1] and tags.upos[span[0]] in ("VERB", "AUX")
    word, before = names.words[span[0]], names.words[span[0] - 1].lower() if span[0] else ""
    looks_like_one = word.endswith("ed") or (before in _BEFORE_A_VERB and not word.endswith("s"))
    return span[0] == span[1] and word.islower() and looks_like_one


def _main(spans: Sequence[Span], names: NameFinder, tags: Tags | None) -> Span:
    kinds = {span: _kind(span, names, tags) for span in spans}
    named = {span: name for span in spans if kinds[span] == "name" and (name := names.name(span))}
    if not named:
        return min(
            spans,
            key=lambda span: (
                kinds[span] == "pronoun",
                _is_verb(span, names, tags),
                names.without_possessive(span) != span and _said_again(span, spans, names),
            ),
        )
    # The commonest name, so that one wrong link cannot rename an entity; in full, if it first came so.
    [(usual, _)] = Counter(named.values()).most_common(1)
    first = next(iter(named.values()))
    best = first if set(usual.words) <= set(first.words) else usual

    def length(span: Span) -> int:
        return span[1] - span[0] - (names.words[span[0]].lower() == "the")

    return min((span for span, name in named.items() if name == best), key=length)


def _said_again(possessive: Span, spans: Sequence[Span], names: NameFinder) -> bool:
    return any(names.words[last] == names.words[possessive[1] - 1] for _, last in spans)
