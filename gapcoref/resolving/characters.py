"""A text's cast: its people and whoever else speaks, with their names and their weight."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from e2e_coref.mentions.mention import Name, TaggedMention
from e2e_coref.mentions.names import name_of
from gap_head.answering import Analysis
from gapcoref.data_prep.english.words import FIRST_PERSON, SECOND_PERSON
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.passages import Passage
from gapcoref.resolving.quotes import Quote

# A book's main characters collect some wrong links, whose names and pronouns are not theirs.
_LEAST_SHARE_OF_A_NAME = 0.25
_LEAST_SHARE_OF_PRONOUNS = 0.05


@dataclass(frozen=True)
class Character:
    """A person or a group of people, or anyone else who speaks.

    Attributes:
        name: The usual name, or a description. A narrator whom nobody names is "I".
        aliases: The other names, the commonest first.
        pronouns: The third-person pronouns that the text uses for the character, the commonest first.
        mentions: The number of mentions.
        quotes: The number of quotations that the character says.
        cluster: The index in `Resolution.clusters`. It may be None for a speaker who is mentioned only once.

    Example:
        >>> result = gapcoref.load().resolve('Ann Li came in. "It is late," she said. Then Ann left.')
        >>> result.characters
        (Character(name='Ann Li', aliases=('Ann',), pronouns=('she',), mentions=3, quotes=1, cluster=0),)
    """

    name: str
    aliases: tuple[str, ...]
    pronouns: tuple[str, ...]
    mentions: int
    quotes: int
    cluster: int | None

    def __str__(self) -> str:
        return self.name

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"aliases": list(self.aliases), "pronouns": list(self.pronouns)}


def with_lone_speakers(clusters: Sequence[Cluster], quotes: Sequence[Quote]) -> list[Cluster]:
    """Adds a cluster for each speaker who is mentioned once, and so is not among a result's clusters."""
    return [*clusters, *dict.fromkeys(own.speaker for own in quotes if own.speaker and own.cluster is None)]


def characters_of(
    passage: Passage, analysis: Analysis, clusters: Sequence[Cluster], quotes: Sequence[Quote]
) -> tuple[Character, ...]:
    """Gives the cast, by mentions and quotations together. All arguments must be of the same analysis."""
    by_offsets = {passage.tokenised.text_span(span): own for span, own in analysis.mentions.items()}
    everyone = with_lone_speakers(clusters, quotes)
    entities = [[by_offsets[own.start, own.end] for own in cluster] for cluster in everyone]  # type: ignore[index]
    uses = Counter(own.name for entity in entities for own in entity)
    said = Counter(quote.speaker.main for quote in quotes if quote.speaker)
    cast = []
    for index, (cluster, entity) in enumerate(zip(everyone, entities, strict=True)):
        main = entity[cluster.mentions.index(cluster.main)]
        is_a_person = cluster.type == "person" and main.kind != "pronoun"
        is_in_the_cast = is_a_person or said[cluster.main] or (main.is_i and not main.is_quoted)
        if not (is_in_the_cast and any(map(str.isalnum, cluster.main.text))):
            continue
        names = dict(_names(entity, passage))
        counts = Counter(own.name for own in entity if own.name and own.name != main.name)
        aliases = [own for own, count in counts.most_common() if count >= _LEAST_SHARE_OF_A_NAME * uses[own]]
        name = names[main.name] if main.name else passage.prose(cluster.main.start, cluster.main.end)
        cast.append(
            Character(
                name="I" if main.is_i else name,
                aliases=() if main.is_i else tuple(names[own] for own in aliases),
                pronouns=_pronouns(cluster),
                mentions=len(cluster),
                quotes=said[cluster.main],
                cluster=index if index < len(clusters) else None,
            )
        )
    return tuple(sorted(cast, key=lambda own: -own.mentions - own.quotes))


def _names(entity: Sequence[TaggedMention], passage: Passage) -> Iterator[tuple[Name, str]]:
    """Yields each name as the text spells it, without "poor" or "'s". Its commonest spelling comes last."""
    words, spellings = passage.tokenised.document.words, Counter[tuple[Name, str]]()
    for own in entity:
        if name := own.name:
            length = len(name.title.split()) + len(name.words)
            starts = range(own.span[0], own.span[1] + 1)
            first = next((at for at in starts if name_of(words[at : at + length]) == name), own.span[0])
            has_article = first > own.span[0] and words[first - 1].lower() == "the"
            span = first - has_article, first + length - 1
            spellings[name, passage.prose(*passage.tokenised.text_span(span))] += 1
    return (pair for pair, _ in reversed(spellings.most_common()))


def _pronouns(cluster: Cluster) -> tuple[str, ...]:
    """Everyone who speaks is "I" and "you", so those tell nothing."""
    forms = [own for own in cluster.pronouns if own.lower() not in FIRST_PERSON | SECOND_PERSON]
    counts = Counter(mention.text.lower() for mention in cluster)
    least = _LEAST_SHARE_OF_PRONOUNS * sum(counts[own] for own in forms)
    return tuple(own for own in forms if counts[own] >= least)
