"""Training the speaker head: the marginal likelihood of all candidates that are the right entity.

A head that decodes exchanges also learns the likelihood of the whole sequence of turns.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, CandidateFinder, Questions
from e2e_coref.speakers.exchanges import STRANGERS, Exchange, Field, Shares, exchange_of
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.speech import Speech
from e2e_coref.training.losses import marginal_losses
from e2e_coref.training.trainer import Step, Verdict
from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument
from gapcoref.data_prep.english.phrases import head
from gapcoref.data_prep.english.words import FUNCTION_WORDS, SECOND_PERSON
from gapcoref.data_prep.text.quotations import find_quotations

_OTHER_WORDS = 0.3
"""LitBank marks only people and places, but a ranker offers any span, so this share of words are offered."""


class _QuotationBatch(NamedTuple):
    vectors: Tensor  # [words, L, D] of those that the questions read
    questions: Questions
    correct: Tensor  # [Q, 1 + C, 2] all false where the answer is not known
    exchange: Exchange
    in_roles: Tensor  # [T, E, 2] the entities that may be each turn's speaker and addressee


class Lesson:
    """A document's quotations: those that its annotators marked, and others, which nobody says."""

    def __init__(self, text: QuotedDocument, vectors: np.ndarray):
        document, self._vectors = text.document, vectors
        unspoken = [
            (first, last)
            for first, last in find_quotations(document)
            if all(last < a or b < first for a, b in text.speakers)
        ]
        self._speech = speech = Speech(document, [*text.speakers, *unspoken])
        widest_first = sorted(text.entities, key=lambda span: span[0] - span[1])
        self._entities = {head(speech.words, span): text.entities[span] for span in widest_first}
        self._speakers = [text.speakers.get(span) for span in speech.spans]
        self._addressees = text.addressees
        self._shares: dict[int, Shares] = {at: {entity: 1.0} for at, entity in self._entities.items()}
        marked = {at for first, last in text.entities if last - first < 4 for at in range(first, last + 1)}
        self._others = [
            at
            for at, word in enumerate(speech.words)
            if at not in marked
            and word.isalpha()
            and (word.lower() == "it" or word.lower() not in FUNCTION_WORDS)
        ]

    def __len__(self) -> int:
        return len(self._speakers)

    def steps(self, size: int, random: np.random.Generator) -> Iterator[Step]:
        for first in range(0, len(self), size):
            numbers = range(first, min(first + size, len(self)))
            yield Step(len(numbers), partial(self._batch, numbers, int(random.integers(2**31))))

    def _batch(self, numbers: Sequence[int], seed: int) -> _QuotationBatch:
        offered = np.random.default_rng(seed).random(len(self._others)) < _OTHER_WORDS
        heads = [*self._entities, *np.array(self._others, int)[offered]]
        questions, candidates = CandidateFinder(self._speech, heads).questions(numbers)
        correct = np.zeros_like(questions.allowed)
        for row, (number, (words, others)) in enumerate(zip(numbers, candidates, strict=True)):
            entities = [*map(self._entities.get, words), *(self._speakers[other] for other in others)]
            for role, answers in self._answers(number):
                correct[row, 1 : 1 + len(entities), role] = [bool(own) and own in answers for own in entities]
                correct[row] &= questions.allowed[row]
                correct[row, 0, role] = not correct[row, :, role].any()
        turns = {row: number for row, number in enumerate(numbers) if self._speakers[number]}
        exchange, columns = exchange_of(turns, candidates, self._shares)
        in_roles = np.ones((len(turns), exchange.shares.shape[2], 2), bool)
        for turn, number in enumerate(turns.values()):
            for role, answers in self._answers(number):
                if answers := answers if role == SPEAKER else answers - {self._speakers[number], None}:
                    in_roles[turn, :, role] = [False] * STRANGERS + [own in answers for own in columns]
        read = np.union1d(questions.own_words, questions.words)
        own_words, near = (np.searchsorted(read, own).astype(np.int32) for own in questions[:2])
        return _QuotationBatch(
            self._vectors[read],
            questions._replace(own_words=own_words, words=near),
            correct,
            exchange,
            in_roles,
        )

    def _answers(self, number: int) -> Iterator[tuple[int, set[str | None]]]:
        """Where the corpus gives no addressee, it is whoever the quotation's "you" is."""
        yield SPEAKER, {self._speakers[number]}
        span = self._speech.spans[number]
        you = Counter(
            self._entities.get(at) for at in range(*span) if self._speech.words[at].lower() in SECOND_PERSON
        )
        if addressees := self._addressees.get(span) or [entity for entity, _ in you.most_common(1)]:
            yield ADDRESSEE, set(addressees)


class SpeakerTask:
    unit = "quotation"

    def __init__(self, network: SpeakerHead, train: Sequence[Lesson], dev: Sequence[Lesson], batch: int):
        self.network, self._train, self._batch = network, train, batch
        random = np.random.default_rng(0)
        self._dev = [step.load() for lesson in dev for step in lesson.steps(batch, random)]
        self._predict = compiled(lambda batch: self._scores(batch, False))
        network.standardise.adapt(np.concatenate([step.load().vectors[::8] for step in self.epoch(random)]))

    def epoch(self, random: np.random.Generator) -> list[Step]:
        steps = [step for lesson in self._train for step in lesson.steps(self._batch, random)]
        return [steps[index] for index in random.permutation(len(steps))]

    def loss(self, batch: _QuotationBatch) -> Tensor:
        alone, in_exchange = self._scores(batch, True)
        losses = marginal_losses(alone, batch.correct)  # [Q, 2]
        loss = tf.reduce_sum(tf.where(tf.reduce_any(batch.correct, axis=1), losses, 0))
        if self.network.settings.exchanges:
            loss += _field_loss(in_exchange, batch)
        return loss / self._batch

    def evaluate(self) -> Verdict:
        """How often the best candidate is right. The dev set is too small to choose an epoch by."""
        right, known = np.zeros(2), np.zeros(2)
        for batch in self._dev:
            (scores, in_exchange), correct = self._predict(batch), batch.correct
            is_known = correct.any(axis=1)
            if self.network.settings.exchanges:
                scores, correct = Field(in_exchange, batch.exchange).posterior().roles, batch.in_roles
                is_known = ~correct.all(axis=1)
            is_right = np.take_along_axis(correct, scores.argmax(axis=1)[:, None], axis=1)[:, 0]
            right += (is_right & is_known).sum(axis=0)
            known += is_known.sum(axis=0)
        shares = (100 * right / np.maximum(known, 1)).tolist()
        return Verdict(
            None, dict(zip(("dev speakers", "dev addressees"), shares, strict=True)) if self._dev else {}
        )

    def _scores(self, batch: _QuotationBatch, training: bool) -> tuple[Tensor, Tensor]:
        return self.network(self.network.states(batch.vectors, training), batch.questions, training)


def _field_loss(scores: Tensor, batch: _QuotationBatch) -> Tensor:
    """The field runs in NumPy, which gives its gradient too."""

    def in_numpy(
        values: np.ndarray, correct: np.ndarray, *exchange: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return Field(values, Exchange(*exchange)).loss(correct)

    fixed = tf.stop_gradient(scores)
    loss, gradient = tf.numpy_function(in_numpy, [fixed, batch.in_roles, *batch.exchange], [tf.float32] * 2)
    return tf.reshape(loss, ()) + tf.reduce_sum(gradient * (scores - fixed))
