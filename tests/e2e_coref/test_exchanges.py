from itertools import pairwise, permutations, product

import numpy as np
import pytest

from e2e_coref.speakers.candidates import SpeakerCandidates
from e2e_coref.speakers.exchanges import MOVES, Field, exchange_of

SWAP = 2 + 3 * 2 + 1


def talk(turns):
    """Each turn has two mentions, of Holmes and probably of Watson, and then the turn before."""
    candidates = [SpeakerCandidates([0, 1], [turn - 1] if turn else []) for turn in range(turns)]
    shares = {0: {"Holmes": 1.0}, 1: {"Watson": 0.8, "Holmes": 0.1}}
    return exchange_of({turn: turn for turn in range(turns)}, candidates, shares)


def test_a_later_tag_corrects_the_turns_before_it():
    exchange, columns = talk(5)
    scores = np.zeros((5, 4, 2 + MOVES))
    scores[:, 3, SWAP] = 8
    scores[:, 1:3, :2] = 1
    scores[0, 2, 0] = 3

    def speakers():
        best = Field(scores, exchange).posterior().roles[..., 0].argmax(axis=1)
        return "".join({column: name[0] for name, column in columns.items()}[own] for own in best)

    assert speakers() == "WHWHW"
    scores[4, 1, 0] = 9
    assert speakers() == "HWHWH"


def test_the_posterior_is_that_of_every_sequence_in_turn():
    exchange, _ = talk(3)
    scores = np.random.default_rng(0).normal(size=(3, 4, 2 + MOVES))
    evidence = 1 + np.einsum("tce,tcr->ter", exchange.shares, np.exp(scores[..., :2]))
    total, roles = 0, np.zeros((3, 4, 2))
    for pairs in product(permutations(range(4), 2), repeat=3):
        cells = np.arange(3)[:, None], np.array(pairs), np.arange(2)
        weight = evidence[cells].prod()
        for turn, (before, now) in enumerate(pairwise(pairs), 1):
            speaker, addressee = (1 + before.index(own) if own in before else 0 for own in now)
            weight *= np.exp(scores[turn, 3, 2 + 3 * speaker + addressee])
        total += weight
        roles[cells] += weight

    found = Field(scores, exchange).posterior()

    assert found.log_total == pytest.approx(np.log(total))
    assert found.roles == pytest.approx(roles / total)


def test_the_gradient_is_the_slope_of_the_loss():
    exchange, _ = talk(3)
    scores, direction = np.random.default_rng(0).normal(size=(2, 3, 4, 2 + MOVES))
    correct = np.zeros((3, 4, 2), bool)
    correct[0, 2, 0] = correct[1, 3, 0] = correct[1, 2, 1] = True
    correct[0, :, 1] = True
    (lower, _), (_, gradient), (higher, _) = (
        Field(scores + step * direction, exchange).loss(correct) for step in (-0.01, 0, 0.01)
    )
    assert (higher - lower) / 0.02 == pytest.approx((gradient * direction).sum(), rel=0.01)
