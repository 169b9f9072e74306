import h5py
import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from e2e_coref.backend import keras, tf
from e2e_coref.layers.basic import Block, Dropout, Linear
from e2e_coref.training.optimiser import learning_rate
from e2e_coref.training.trainer import Step, Trainer, Verdict
from e2e_coref.weights import get_weights
from gapcoref.data_prep.utilities.errors import GapcorefError, ModelError


class Line(Block):
    def __init__(self):
        super().__init__()
        self.linear, self.dropout = Linear(3, 1), Dropout(0.2)


class Regression:
    unit = "row"

    def __init__(self, dev_scores=None, interrupt_at=None):
        keras.utils.set_random_seed(0)
        self.network, self.dev_scores, self.seen = Line(), dev_scores, []
        self.loads, self.interrupt_at = 0, interrupt_at

    def epoch(self, random):
        return [Step(4, lambda rows=rows: self.load(rows)) for rows in random.normal(size=(5, 4, 3))]

    def load(self, rows):
        self.loads += 1
        if self.loads == self.interrupt_at:
            raise KeyboardInterrupt
        return rows.astype(np.float32)

    def loss(self, rows):
        return tf.reduce_sum((self.network.linear(self.network.dropout(rows, True)) - rows[:, :1]) ** 2)

    def evaluate(self):
        self.seen.append(get_weights(self.network))
        score = self.dev_scores[len(self.seen) - 1] if self.dev_scores else None
        return Verdict(score, {"dev/line": score or 0})


@pytest.fixture
def train(tiny, tmp_path):
    def run(task, *overrides, folder="run"):
        defaults = ("checkpoint_seconds=0", "evaluate_every=1", "epochs=6")
        schedule = tiny(*(f"training.schedule.{item}" for item in (*defaults, *overrides))).training.schedule
        return Trainer(task, schedule, folder=tmp_path / folder, stage="line", seed=0).train()

    return run


def test_a_resumed_training_is_the_same_training(train):
    whole, resumed = Regression(), Regression()
    expected = train(whole, folder="whole")
    with pytest.raises(KeyboardInterrupt):
        train(Regression(interrupt_at=13))
    assert train(resumed).history == expected.history
    assert resumed.loads == 30 - 12
    assert np.array_equal(resumed.network.linear.kernel.numpy(), whole.network.linear.kernel.numpy())


def test_it_stops_early_keeps_the_best_weights_and_logs_for_tensorboard(train, tmp_path):
    task = Regression(dev_scores=[1, 5, 4, 5, 9, 9])
    progress = train(task, "patience=2")
    assert [point.values["dev/line"] for point in progress.history] == [1, 5, 4, 5]
    assert [point.step for point in progress.history if point.kept] == [10]
    assert np.array_equal(task.network.linear.kernel.numpy(), task.seen[1]["linear.kernel"])
    assert not np.array_equal(task.seen[1]["linear.kernel"], task.seen[3]["linear.kernel"])
    logged = EventAccumulator(str(tmp_path / "run/logs/line")).Reload().Tensors("dev/line")
    assert [(event.step, float(tf.make_ndarray(event.tensor_proto))) for event in logged] == [
        (5, 1),
        (10, 5),
        (15, 4),
        (20, 5),
    ]


def test_a_time_limit_is_announced_and_ends_with_an_evaluation(train, caplog):
    with caplog.at_level("INFO", "gapcoref"):
        progress = train(Regression(), "max_minutes=0.0000001")
    assert (progress.step, len(progress.history)) == (1, 1)
    assert "the limit is 1e-07 minutes" in caplog.text


def test_divergence_is_an_error(train):
    with pytest.raises(GapcorefError, match="Lower the learning rate"):
        train(Regression(), "learning_rate=1e30")


def test_a_damaged_or_newer_checkpoint_is_named(train, tmp_path):
    train(Regression())
    path = tmp_path / "run/checkpoints/line.h5"
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(ModelError, match="newer gapcoref"):
        train(Regression())
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(ModelError, match=r"damaged.*--restart"):
        train(Regression())


def test_the_papers_rate_falls_by_a_thousandth_every_hundred_steps(tiny):
    schedule = tiny("training.schedule.decay=exponential", "training.schedule.warmup=0").training.schedule
    rates = [learning_rate(schedule, step, 0.5) / schedule.learning_rate for step in (0, 99, 100, 250)]
    assert rates == pytest.approx([1, 1, 0.999, 0.999**2])
