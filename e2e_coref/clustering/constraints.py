"""Every rule of decoding. To switch one off, give the decoder the list without it.

Only what the user states is hard. The other weights are log odds, which a sure network outweighs. They
were chosen with `benchmarks/constraints.py`: a rule stays if it gains somewhere, and costs under 0.3 F1
everywhere else.
"""

import math
from collections.abc import Hashable, Iterable, Iterator

from e2e_coref.clustering.entities import HARD, Constraint
from e2e_coref.mentions.mention import Name, TaggedMention
from e2e_coref.names.scorer import NameScorer
from e2e_coref.speakers.speech import NARRATOR, Voice
from gapcoref.data_prep.english.gendered_words import ALSO_OF_WOMEN

_Traits = Iterator[tuple[Hashable, object]]


def _alias(mention: TaggedMention) -> _Traits:
    if mention.alias is not None:
        yield "alias", mention.alias


def _speaker_label(mention: TaggedMention) -> _Traits:
    if mention.speaker is not None:
        yield "speaker", mention.speaker


def _quotation_of_i(mention: TaggedMention) -> Voice | None:
    return mention.voice if mention.is_i and mention.is_quoted else None


def _voice_of_you(mention: TaggedMention) -> Voice | None:
    return mention.voice if mention.person == 2 and mention.voice != NARRATOR else None


def _is_quoted_i(mention: TaggedMention) -> bool:
    return mention.kind == "pronoun" and mention.is_i and mention.is_quoted


def _is_quoted_you(mention: TaggedMention) -> bool:
    return mention.kind == "pronoun" and mention.person == 2 and mention.is_quoted


def _place_in_an_exchange(mention: TaggedMention) -> _Traits:
    """Two neighbouring paragraphs are one exchange."""
    if mention.is_quoted_speaker and not mention.is_in_sequence:
        yield mention.paragraph, "first"
        yield mention.paragraph - 1, "second"


def _person_in_its_voice(mention: TaggedMention) -> _Traits:
    if mention.kind == "pronoun" and (mention.is_i or mention.person == 2 or mention.is_he_or_she):
        yield mention.voice, mention.person


def _owner(mention: TaggedMention) -> _Traits:
    if mention.owner:
        yield "owner", mention.owner


def _has_a_quoted_owner(mention: TaggedMention) -> bool:
    return mention.owner is not None and mention.is_quoted


def _gender(mention: TaggedMention) -> _Traits:
    if mention.gender in ("masculine", "feminine"):
        yield "gender", mention.gender


def _gender_and_its_source(mention: TaggedMention) -> _Traits:
    if mention.gender in ("masculine", "feminine") and mention.word not in ALSO_OF_WOMEN:
        yield "gender", (mention.gender, mention.kind == "pronoun")


def _pronoun_contradicts_noun(one: tuple[str, bool], other: tuple[str, bool]) -> bool:
    return one[0] != other[0] and one[1] != other[1]


def _name_of_a_person(mention: TaggedMention) -> Name | None:
    return mention.name if mention.kind == "name" and mention.type == "person" else None


def _persons_name(mention: TaggedMention) -> _Traits:
    if name := _name_of_a_person(mention):
        yield "name", name


CONSTRAINTS = (
    # The names in one group of the user's aliases are one entity, and two groups are two.
    Constraint("aliases", HARD, key=lambda mention: mention.alias, traits=_alias),
    # A labelled speaker's "I" is that speaker, and no other.
    Constraint("speaker labels", HARD, key=lambda mention: mention.speaker, traits=_speaker_label),
    # A quotation's "I" is whoever says it. The ranker cannot tell who speaks, hence the large weight.
    Constraint("quoted I", 12, key=_quotation_of_i, postpones=_is_quoted_i),
    # The "you" of a quotation or a turn is whoever it addresses.
    Constraint("addressees", 4, key=_voice_of_you, postpones=_is_quoted_you),
    # Quotations in neighbouring paragraphs have different speakers, unless the sequence has settled that.
    Constraint("turn-taking", 3, traits=_place_in_an_exchange),
    # One voice's "I", "you" and "he" are three people. It grows with the evidence, since in a book one
    # wrong link would otherwise make the narrator another character.
    Constraint("grammatical persons", 2, traits=_person_in_its_voice, growth=0.5),
    # Two people's "my car" are two cars.
    Constraint("owners", 6, traits=_owner, postpones=_has_a_quoted_owner),
    # An entity has one gender. The weight is small, as its "he" may itself have been linked wrongly.
    Constraint("genders", 4, traits=_gender),
    # "He" is not "Mrs. Li", "the nun" or "the female pilot". The ranker often goes by position instead.
    Constraint("stated genders", 10, traits=_gender_and_its_source, clash=_pronoun_contradicts_noun),
    # One name is one entity, even beyond the ranker's reach. The rules for names grow with the evidence,
    # since in a book one wrong link would otherwise hand a character's name to another.
    Constraint("same name", 1, key=lambda mention: mention.name, growth=0.5),
)


def name_constraints(scorer: NameScorer, mentions: Iterable[TaggedMention]) -> tuple[Constraint, ...]:
    """Those that follow from what the scorer makes of one document's names."""
    groups = scorer.groups(dict.fromkeys(name for own in mentions if (name := _name_of_a_person(own))))

    def group(mention: TaggedMention) -> Name | None:
        name = _name_of_a_person(mention)
        return groups.get(name) if name else None

    def are_two_people(one: Name, other: Name) -> float:
        """It counts later uses too, or a first wrong link would join two characters for the whole book."""
        if groups.get(one, one) == groups.get(other, other):
            return 0
        uses = max(1, min(scorer.count(one), scorer.count(other)))
        return max(0, math.tanh(-scorer.log_odds(one, other) / 2)) * math.sqrt(uses)

    return (
        # "Emma" is "Emma Woodhouse" and "Miss Woodhouse".
        Constraint("same person", 1, key=group, growth=0.5),
        # "Emma" is not "Harriet", as far as the scorer is sure of that.
        Constraint("different people", 1, traits=_persons_name, clash=are_two_people, growth=0.5),
    )
