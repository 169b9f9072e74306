"""Chooses, of the changes that could be made to a text, those that its reader needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, groupby

from gapcoref.data_prep.english.words import THIRD_PERSON
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.rewriting.edits import Edit, in_order
from gapcoref.rewriting.matching import could_take
from gapcoref.rewriting.rewriter import Change, MentionIndex, Rewriter

_LEAST_RIVAL = 0.01
"""A mention that the model gives less probability than this would not mislead a reader either."""


def least_confidence(threshold: float | None, rewriter: Rewriter) -> float:
    """Checks the user's threshold, or gives the model's own."""
    if threshold is None:
        return rewriter.annotations.calibration.threshold
    if not isinstance(threshold, int | float) or not 0 <= threshold <= 1:
        raise InputError(f"threshold must be from 0 to 1, not {threshold!r}")
    return threshold


def edits_of(rewriter: Rewriter, threshold: float | None, *, phrases: bool, every: bool) -> tuple[Edit, ...]:
    least = least_confidence(threshold, rewriter)
    groups, used = [], set[tuple[int, int]]()
    for index, change in chosen_changes(rewriter, least, phrases=phrases, every=every):
        # A turn may be read alone, as a search query is, so each has the name in full.
        use = index.entity, rewriter.text.turn_numbers[index.span[0]]
        is_repeated = use in used and not every and index in rewriter.pronouns
        edits = ((is_repeated and rewriter.pronoun(index, short=True)) or change).edits
        groups.append(tuple(replace(edit, confidence=change.confidence) for edit in edits))
        if change.antecedent.expression.is_name:
            used.add(use)
    return in_order([*groups, *(group for group in rewriter.spoken if group[0].confidence >= least)])


def chosen_changes(
    rewriter: Rewriter, least: float, *, phrases: bool, every: bool
) -> Iterator[tuple[MentionIndex, Change]]:
    """Yields the changes to make, in order.

    None is surer than that of a subject before it, since "he lost Tom's hat" would speak of two people.
    """
    text = rewriter.text
    for _, group in groupby(rewriter.indices, lambda index: text.sentence_number(index.span[0])):
        indices, limits = list(group), dict[int, float]()
        settled = {} if every else _stated(rewriter, indices, phrases=phrases)
        for index in indices if every else filterfalse(rewriter.is_quoted, indices):
            at = index.span[0]
            change = rewriter.pronouns.get(index) or (rewriter.descriptions.get(index) if phrases else None)
            if index.entity in settled and not _has_a_rival(rewriter, index, settled[index.entity]):
                continue
            confidence = min(change.confidence if change else -1, limits.get(index.entity, 1))
            if change and confidence >= least:
                yield index, change._replace(confidence=confidence)
            if not every and (confidence >= least or (change and index.span[1] > at)):
                settled[index.entity] = at
            if index.span[1] == at and text.lower[at] in THIRD_PERSON and text.relations[at] == "nsubj":
                limits[index.entity] = confidence


def _stated(rewriter: Rewriter, indices: Sequence[MentionIndex], *, phrases: bool) -> dict[int, int]:
    """Gives the entities that a sentence has in words of its own, each with the sentence's first word."""
    sentence = rewriter.text.sentence(indices[0].span[0])
    return {
        index.entity: sentence.start
        for index in indices
        if rewriter.entities[index.entity].mentions[index.mention].kind != "pronoun"
        and not (phrases and index in rewriter.descriptions)
    }


def _has_a_rival(rewriter: Rewriter, index: MentionIndex, start: int) -> bool:
    """Tells whether another mention, from the word `start` on, could take a pronoun."""
    at = index.span[0]
    return index in rewriter.pronouns and any(
        start <= rival.head < at
        and probability >= _LEAST_RIVAL
        and could_take(rival, rewriter.text.lower[at])
        for rival, probability in rewriter.annotations.rivals.get(index.span, {}).items()
    )
