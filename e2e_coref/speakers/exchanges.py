"""An exchange as a sequence: a conditional random field over each turn's pair of speaker and addressee.

T counts the turns, C the candidates of each, E the entities of the exchange, and P the pairs of a turn.
Forward-backward weighs every turn's evidence in every other, so a later "said Holmes" settles earlier turns.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from e2e_coref.ops import Tensor
from e2e_coref.speakers.candidates import ADDRESSEE, SPEAKER, SpeakerCandidates

STRANGERS = 2
"""The first entities are people for whom no mention stands. It takes two for them to talk to each other."""
MOVES = 9
"""A turn's speaker and its addressee are each new, the last turn's speaker, or its addressee."""
_PRESENT = 6
"""How many entities a turn chooses among, besides the strangers."""
_FADING = 0.7
"""What is left, one turn away, of the evidence that somebody is present."""
_MOST_ODDS = 30.0

Shares = Mapping[Hashable, float]
"""The probability that a mention is each entity."""


class Exchange(NamedTuple):
    rows: Tensor  # [T] of the head's scores
    previous: Tensor  # [T] the candidate that is the turn before, or nobody
    shares: Tensor  # [T, 1 + C, E]


class Posterior(NamedTuple):
    log_total: float
    roles: np.ndarray  # [T, E, 2] the probability of each entity as the speaker, and as the addressee
    moves: np.ndarray  # [T, MOVES]


def exchange_of(
    turns: Mapping[int, int], candidates: Sequence[SpeakerCandidates], shares_of: Mapping[int, Shares]
) -> tuple[Exchange, dict[Hashable, int]]:
    """With each entity's column. `turns` are spoken quotations by their rows; `shares_of` is by head word."""
    heads = dict.fromkeys(at for row in turns for at in candidates[row].heads)
    entities = dict.fromkeys(entity for at in heads for entity in shares_of.get(at, ()))
    columns = {entity: column for column, entity in enumerate(entities, STRANGERS)}
    width = 1 + max(len(words) + len(others) for words, others in candidates)
    shares = np.zeros((len(turns), width, STRANGERS + len(columns)), np.float32)
    shares[:, 0, :STRANGERS] = 1
    previous, before = np.zeros(len(turns), np.int32), -1
    for turn, (row, number) in enumerate(turns.items()):
        words, others = candidates[row]
        for candidate, at in enumerate(words, 1):
            if at not in shares_of:
                shares[turn, candidate, :STRANGERS] = 1
            for entity, share in shares_of.get(at, {}).items():
                shares[turn, candidate, columns[entity]] = share
        previous[turn] = 1 + len(words) + others.index(before) if before in others else 0
        before = number
    return Exchange(np.array(list(turns), np.int32), previous, shares), columns


class Field:
    def __init__(self, scores: np.ndarray, exchange: Exchange):
        """`scores` [Q, 1 + C, 2 + MOVES] are log odds for each role, and for each move from a quotation."""
        self._shape, self._exchange = scores.shape, exchange
        scores = scores[exchange.rows].astype(float).clip(-_MOST_ODDS, _MOST_ODDS)
        turns = np.arange(len(scores))
        self._odds = np.exp(scores[..., :2])
        self._evidence = 1 + exchange.shares.transpose(0, 2, 1) @ self._odds  # [T, E, 2]

        presence = _FADING ** abs(turns[:, None] - turns) @ np.log(self._evidence).max(axis=2)
        presence[:, :STRANGERS] = np.inf
        self._present = present = np.argsort(-presence, axis=1, kind="stable")[:, : STRANGERS + _PRESENT]
        self._pairs = present[:, np.argwhere(~np.eye(present.shape[1], dtype=bool))]  # [T, P, 2]
        now, before = self._pairs[1:, :, None], self._pairs[:-1, None]
        was = (now == before[..., [SPEAKER]]) + np.int8(2) * (now == before[..., [ADDRESSEE]])
        self._moves = MOVES * turns[1:, None, None] + 3 * was[..., SPEAKER] + was[..., ADDRESSEE]
        self._steps = np.exp(scores[turns, exchange.previous, 2:]).ravel()[self._moves]  # [T - 1, P, P]

    def posterior(self, allowed: np.ndarray | bool = True) -> Posterior:
        """Over the sequences that keep to the `allowed` [T, E, 2]."""
        cells = np.arange(len(self._pairs))[:, None, None], self._pairs, np.arange(2)
        own = (self._evidence * allowed)[cells].prod(axis=2)  # [T, P]
        forward, backward, totals = own.copy(), np.ones_like(own), np.ones(len(own))
        for turn in range(len(own)):
            if turn:
                forward[turn] *= self._steps[turn - 1] @ forward[turn - 1]
            totals[turn] = forward[turn].sum()
            forward[turn] /= totals[turn]
        own /= totals[:, None]
        for turn in range(len(own) - 1, 0, -1):
            backward[turn - 1] = (own[turn] * backward[turn]) @ self._steps[turn - 1]
        roles = np.zeros_like(self._evidence)
        np.add.at(roles, cells, (forward * backward)[..., None])
        flows = (own * backward)[1:, :, None] * self._steps * forward[:-1, None]
        moves = np.bincount(self._moves.ravel(), flows.ravel(), MOVES * len(own))
        return Posterior(np.log(totals).sum(), roles, moves.reshape(-1, MOVES))

    def loss(self, correct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The negative log likelihood of the `correct` [T, E, 2], and its gradient for the scores.

        Whoever is correct but not present counts as a stranger.
        """
        allowed = correct.copy()
        among_present = np.take_along_axis(correct, self._present[..., None], axis=1)
        allowed[:, :STRANGERS] |= ~among_present.any(axis=1, keepdims=True)
        free, bound = self.posterior(), self.posterior(allowed)
        rows, previous, shares = self._exchange
        gradient = np.zeros(self._shape, np.float32)
        gradient[rows, :, :2] = self._odds * (shares @ ((free.roles - bound.roles) / self._evidence))
        gradient[rows, previous, 2:] = free.moves - bound.moves
        return np.array(free.log_total - bound.log_total, np.float32), gradient
