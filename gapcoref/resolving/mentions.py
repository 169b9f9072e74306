"""Mentions and clusters, and the choice of a cluster's main mention."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, cast

from e2e_coref.mentions.mention import TaggedMention
from e2e_coref.speakers.speech import NARRATOR
from gapcoref.data_prep.core.tags import EntityType, Tags
from gapcoref.data_prep.english.words import (
    FIRST_PERSON,
    NEOPRONOUNS,
    NEUTER,
    PERSONAL,
    SECOND_PERSON,
    TITLES,
)
from gapcoref.resolving.passages import Passage

Kind = Literal["name", "phrase", "pronoun"]
_MOST_I_A_NOUN = 4


@dataclass(frozen=True)
class Mention:
    """A span of the text that refers to an entity.

    Attributes:
        start: The offset of its first character, in code points.
        end: The offset just after its last character.
        text: The characters from `start` to `end`.
        word_start: The index of its first word in `Resolution.words`.
        word_end: The index just after its last word.
        kind: "name", "phrase" or "pronoun".
        confidence: The probability that it belongs with the earlier mentions of its cluster. For the first
            mention, it is the probability that the entity is new.
        head: Its head word, as in Universal Dependencies: "dog" in "the old dog", "Ann" in "Ann Li".
        head_start: The offset of its head word.

    Example:
        >>> mention = gapcoref.load().resolve("The old dog wagged its tail.").mention_at(0)
        >>> mention.text, mention.kind, mention.head
        ('The old dog', 'phrase', 'dog')
    """

    start: int
    end: int
    text: str
    word_start: int
    word_end: int
    kind: Kind
    confidence: float
    head: str = ""
    head_start: int = -1

    def __str__(self) -> str:
        return self.text

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Cluster:
    """The mentions of one entity. A cluster is also a sequence of them.

    Attributes:
        main: The mention that names the entity best: a name, else a noun phrase, else a pronoun. A
            narrator whom nobody names is "I".
        mentions: All of its mentions, in the order of the text.
        type: The type of the entity, such as "person", "place" or "organisation".

    Example:
        >>> [cluster] = gapcoref.load().resolve("Mary lost her keys.").clusters
        >>> cluster, cluster.type, cluster.pronouns
        (Cluster('Mary': ['Mary', 'her']), 'person', ('her',))
    """

    main: Mention
    mentions: tuple[Mention, ...]
    type: EntityType | None = None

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


def clusters_of(
    passage: Passage,
    tags: Tags,
    entities: Sequence[Sequence[TaggedMention]],
    confidence: Mapping[TaggedMention, float],
) -> tuple[Cluster, ...]:
    """Turns the decoder's entities into the clusters of a result, with offsets in the passage's text."""
    tokenised = passage.tokenised
    numbers = [number for number, word in enumerate(passage.words) if word.strip()]

    def shown(own: TaggedMention) -> Mention:
        start, end = tokenised.text_span(own.span)
        return Mention(
            start=start,
            end=end,
            text=passage.text[start:end],
            word_start=numbers[own.span[0]],
            word_end=numbers[own.span[1]] + 1,
            kind=cast(Kind, own.kind),
            confidence=round(confidence[own], 4),
            head=tokenised.document.words[own.head],
            head_start=tokenised.offsets[own.head].start,
        )

    clusters = []
    for entity in entities:
        mentions = tuple(map(shown, entity))
        main = _main(entity, tokenised.document.words, tags)
        clusters.append(Cluster(mentions[entity.index(main)], mentions, _type(entity)))
    return tuple(clusters)


def _type(entity: Sequence[TaggedMention]) -> EntityType | None:
    """Gives the commonest type among an entity's names and phrases, or else among its pronouns.

    An entity that is mostly called "it" is not a person.
    """
    nouns = Counter(own.type for own in entity if own.kind != "pronoun")
    every = Counter(own.type for own in entity)
    forms = [own.word for own in entity if own.kind == "pronoun"]
    if len(every) > 1 and 2 * sum(form in NEUTER for form in forms) > len(forms):
        del every["person"]
    return max(every, key=lambda kind: (nouns[kind], every[kind]))


def _main(entity: Sequence[TaggedMention], words: Sequence[str], tags: Tags) -> TaggedMention:
    """Chooses the mention that names an entity best."""
    named = [(own, own.name) for own in entity if own.name]
    narrated = [own for own in entity if own.voice == NARRATOR]
    first_person = [own for own in narrated if own.person == 1]
    nouns = sum(own.kind != "pronoun" for own in narrated)
    if len(first_person) > _MOST_I_A_NOUN * max(1, nouns) and 2 * len(first_person) > len(narrated):
        # Only others name a narrator, as in "Come, Watson". A few narrated nouns are wrong links.
        named = [
            (own, name)
            for own, name in named
            if own.is_quoted and own.number != "plural" and tags.xpos[own.span[0]] != "DT"
            if not TITLES.issuperset(name.words)
        ]
        if not named:
            return min(first_person, key=lambda own: own.word not in ("i", "we"))
    if not named:
        bare_heads = {own.word for own in entity if tags.xpos[own.span[1]] != "POS"}
        return min(
            entity,
            key=lambda own: (
                own.kind == "pronoun",
                # The OntoNotes scheme lets a verb stand for its event: "Prices rose. It hurt."
                own.span[0] == own.span[1] and tags.upos[own.head] in ("VERB", "AUX"),
                tags.xpos[own.span[1]] == "POS" and own.word in bare_heads,
            ),
        )
    # The commonest name, so that one wrong link cannot rename an entity; in full, if it first came so.
    [(usual, _)] = Counter(name for _, name in named).most_common(1)
    first = named[0][1]
    is_fuller = set(usual.words) < set(first.words) or (usual.words == first.words and first.title)
    best = first if is_fuller else usual

    def length(own: TaggedMention) -> int:
        return own.span[1] - own.span[0] - (words[own.span[0]].lower() == "the")

    return min((own for own, name in named if name == best), key=length)
