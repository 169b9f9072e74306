from dataclasses import replace

import numpy as np
import pytest

from e2e_coref.backend import tf
from e2e_coref.layers.basic import Linear
from e2e_coref.settings import NtAsgd
from e2e_coref.training.trainer import Step, Trainer, Verdict
from gapcoref.data_prep.utilities.errors import GapcorefWarning


@pytest.mark.parametrize(
    ("before", "loss", "printed", "code"),
    [
        ([1, 1], 9, False, False),  # Only n checks so far.
        ([5, 4, 3], 2, False, False),
        ([5, 4, 3], 3, False, False),
        ([5, 4, 3], 3.5, True, False),
        ([1, 4, 3], 2, False, True),
        ([5, 4, 3], 6, True, True),
    ],
)
def test_the_two_triggers(before, loss, printed, code):
    assert NtAsgd(1, 0, 2, "last").triggers(before, loss) is printed
    assert NtAsgd(1, 0, 2, "earlier").triggers(before, loss) is code


class Slope:
    """The gradient is always -1, so at a rate of 1 the weight after step k is k."""

    unit = "row"

    def __init__(self, losses, interrupt_at=None):
        self.network = Linear(1, 1, bias=False, initializer="zeros")
        self.losses, self.interrupt_at, self.seen = iter(losses), interrupt_at, []

    def epoch(self, random):
        return [Step(1, lambda: np.ones((1, 1), np.float32))] * 2

    def loss(self, ones):
        return -tf.reduce_sum(self.network(ones))

    def evaluate(self):
        if len(self.seen) == self.interrupt_at:
            raise KeyboardInterrupt
        self.seen.append(self.network.kernel.numpy().item())
        return Verdict(-next(self.losses), {})


@pytest.fixture
def train(tiny, tmp_path):
    schedule = replace(
        tiny().training.schedule, epochs=6, evaluate_every=1, patience=0, weight_decay=0, checkpoint_seconds=0
    )
    return lambda task, nt_asgd: Trainer(
        task, schedule, folder=tmp_path, stage="slope", seed=0, nt_asgd=nt_asgd
    ).train()


def test_weights_are_averaged_from_the_trigger_on_and_a_resumed_run_remembers_it(train):
    first, second = Slope([5, 4, 4.5, 3], interrupt_at=4), Slope([9, 1])
    with pytest.raises(KeyboardInterrupt):
        train(first, NtAsgd(1, 0, 1, "last"))
    assert train(second, NtAsgd(1, 0, 1, "last")).averaging_from == 6
    assert first.seen + second.seen == pytest.approx([2, 4, 6, 7, 8, 9])  # 9 is the mean of 6 to 12.
    assert second.network.kernel.numpy().item() == pytest.approx(9)


def test_checks_may_come_every_few_steps(train):
    task = Slope([5, 4, 4.5, 3, 3, 3, 3, 3])
    assert train(task, NtAsgd(1, 1, 1, "last")).averaging_from == 3
    assert task.seen[:4] == pytest.approx([1, 2, 3, 3.5])


def test_too_few_checks_are_warned_of(train):
    with pytest.warns(GapcorefWarning, match="plain SGD"):
        train(Slope(range(6)), NtAsgd(1, 0, 5, "last"))
