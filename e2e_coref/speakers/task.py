"""Training the speaker head: the marginal likelihood of all candidates that are the right entity."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from e2e_coref.backend import compiled, tf
from e2e_coref.ops import Tensor
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, CandidateFinder, Questions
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
            for role, answer in self._answers(number):
                correct[row, 1 : 1 + len(entities), role] = [bool(own) and own == answer for own in entities]
                correct[row] &= questions.allowed[row]
                correct[row, 0, role] = not correct[row, :, role].any()
        read = np.union1d(questions.own_words, questions.words)
        own_words, near = (np.searchsorted(read, own).astype(np.int32) for own in questions[:2])
        return _QuotationBatch(
            self._vectors[read], questions._replace(own_words=own_words, words=near), correct
        )

    def _answers(self, number: int) -> Iterator[tuple[int, str | None]]:
        """The addressee is whoever the quotation's "you" is."""
        yield SPEAKER, self._speakers[number]
        words = range(*self._speech.spans[number])
        you = Counter(
            self._entities.get(at) for at in words if self._speech.words[at].lower() in SECOND_PERSON
        )
        yield from ((ADDRESSEE, entity) for entity, _ in you.most_common(1))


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
        losses = marginal_losses(self._scores(batch, True), batch.correct)  # [Q, 2]
        return tf.reduce_sum(tf.where(tf.reduce_any(batch.correct, axis=1), losses, 0)) / self._batch

    def evaluate(self) -> Verdict:
        """How often the best candidate is right. The dev set is too small to choose an epoch by."""
        right, known = np.zeros(2), np.zeros(2)
        for batch in self._dev:
            best = self._predict(batch).argmax(axis=1)[:, None]
            right += np.take_along_axis(batch.correct, best, axis=1).sum(axis=(0, 1))
            known += batch.correct.any(axis=1).sum(axis=0)
        shares = (100 * right / np.maximum(known, 1)).tolist()
        return Verdict(
            None, dict(zip(("dev speakers", "dev addressees"), shares, strict=True)) if self._dev else {}
        )

    def _scores(self, batch: _QuotationBatch, training: bool) -> Tensor:
        return self.network(self.network.states(batch.vectors, training), batch.questions, training)
