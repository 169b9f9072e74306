"""The one training loop: seeded, resumable, with dev scores, early stopping and the best weights kept."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from e2e_coref.backend import tf
from e2e_coref.jobs import one_ahead, started
from e2e_coref.ops import Tensor
from e2e_coref.settings import NtAsgd, Schedule
from e2e_coref.training.checkpoint import Progress, load_checkpoint, save_checkpoint
from e2e_coref.training.optimiser import Optimiser
from e2e_coref.weights import Arrays, get_weights, set_weights
from gapcoref.data_prep.utilities.errors import GapcorefError, warn
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.progress import log, progress_bar
from gapcoref.eval.evaluation import HistoryPoint


class Step(NamedTuple):
    size: int
    """In the task's unit."""
    load: Callable[[], Any]
    """Makes the batch: nested arrays. Two steps may load at once, on different threads."""


def steps_of(
    items: Sequence[Any],
    limit: int,
    size: Callable[[Any], int],
    load: Callable[[Any], Any],
    random: np.random.Generator,
) -> list[Step]:
    """One epoch: the items shuffled, and then grouped into batches whose sizes sum to at most `limit`."""
    shuffled = [items[index] for index in random.permutation(len(items))]
    return [Step(sum(map(size, group)), partial(load, group)) for group in groups_of(shuffled, limit, size)]


class Verdict(NamedTuple):
    score: float | None
    """Higher is better. None where there is no dev set: the last weights are then the best."""
    values: dict[str, float]


class Task(Protocol):
    network: Any
    unit: str

    def epoch(self, random: np.random.Generator) -> Sequence[Step]: ...

    def loss(self, batch: Any) -> Tensor: ...

    def evaluate(self) -> Verdict: ...


class Trainer:
    """Keeps `<folder>/checkpoints/<stage>.h5`, and TensorBoard logs in `<folder>/logs/<stage>`."""

    def __init__(
        self,
        task: Task,
        schedule: Schedule,
        *,
        folder: Path,
        stage: str,
        seed: int,
        on_best: Callable[[], None] = lambda: None,
        nt_asgd: NtAsgd | None = None,
        adapter_rate: float = 0.0,
        quiet: bool = False,
    ):
        """`on_best` is called whenever the network holds the best weights so far.

        With `nt_asgd` in place of Adam, the task's score must be its dev loss, negated.
        A `quiet` trainer prints no line for an evaluation.
        """
        self._on_best, self._nt_asgd, self._quiet = on_best, nt_asgd, quiet
        self._task, self._schedule, self._stage = task, schedule, stage
        self._checkpoint, self._logs = folder / "checkpoints" / f"{stage}.h5", folder / "logs" / stage
        self._epochs = [task.epoch(np.random.default_rng([seed, epoch])) for epoch in range(schedule.epochs)]
        self._optimiser = Optimiser(task.network, task.loss, schedule, nt_asgd, adapter_rate)
        self._progress = Progress()
        self._best: Arrays = get_weights(task.network)

    def train(self) -> Progress:
        """Resumes from the last checkpoint, and leaves the best weights in the network."""
        if self._checkpoint.exists():
            self._progress, groups = load_checkpoint(self._checkpoint)
            self._best = groups["best"]
            if not self._progress.finished:
                self._optimiser.set_state(groups["state"])
                log.info("%s: resuming from step %d.", self._stage, self._progress.step)
        if not self._progress.finished:
            with tf.summary.create_file_writer(str(self._logs)).as_default():
                self._run_steps()
            self._progress.finished = True
            save_checkpoint(self._checkpoint, self._progress, {"best": self._best})
        set_weights(self._task.network, self._best)
        if history := self._progress.history:
            best = -1 - self._progress.evaluations_since_best
            history[best] = replace(history[best], kept=True)
        return self._progress

    def _run_steps(self) -> None:
        progress, schedule = self._progress, self._schedule
        steps = [step for epoch in self._epochs for step in epoch]
        epoch_ends = np.cumsum([len(epoch) for epoch in self._epochs]).tolist()
        evaluations = {*epoch_ends[schedule.evaluate_every - 1 :: schedule.evaluate_every], len(steps)}
        checks = self._checks(epoch_ends)
        total = sum(step.size for step in steps)
        if schedule.max_minutes:
            log.info(
                "%s: the bar counts all epochs, but the limit is %g minutes.",
                self._stage,
                schedule.max_minutes,
            )
        saved_at = began_at = time.monotonic()
        with progress_bar(self._stage, total, unit=self._task.unit, initial=progress.units) as bar:
            for step, batch in one_ahead(lambda step: started(step.load), steps[progress.step :]):
                self._learn(step, batch, done=progress.units / total)
                progress.seconds += time.monotonic() - began_at
                bar.update(step.size)
                out_of_time = 0 < schedule.max_minutes * 60 < progress.seconds
                verdict = None
                if progress.step in evaluations or out_of_time:
                    verdict = self._evaluate(epoch=int(np.searchsorted(epoch_ends, progress.step)) + 1)
                if progress.step in checks and progress.averaging_from is None:
                    self._check_trigger(verdict or self._task.evaluate())
                stalled = 0 < schedule.patience <= progress.evaluations_since_best
                if (out_of_time or stalled) and progress.step < len(steps):
                    log.info(
                        "%s: stopping early, %s.", self._stage, "out of time" if out_of_time else "no gain"
                    )
                    return
                if time.monotonic() - saved_at >= schedule.checkpoint_seconds:
                    groups = {"state": self._optimiser.get_state(), "best": self._best}
                    save_checkpoint(self._checkpoint, progress, groups)
                    saved_at = time.monotonic()
                began_at = time.monotonic()

    def _checks(self, epoch_ends: Sequence[int]) -> Sequence[int]:
        """The steps after which NT-ASGD looks at the dev loss."""
        if not self._nt_asgd or not epoch_ends:
            return ()
        every, last = self._nt_asgd.check_steps, epoch_ends[-1]
        checks = range(every, last + 1, every) if every else epoch_ends
        if sum(step < last for step in checks) <= self._nt_asgd.checks + 1:
            warn(
                f"{self._stage}: NT-ASGD checks too seldom to begin averaging, so this is plain SGD; "
                "raise the epochs, or set nt_asgd.check_steps"
            )
        return checks

    def _check_trigger(self, verdict: Verdict) -> None:
        progress = self._progress
        if self._nt_asgd and verdict.score is not None:
            if self._nt_asgd.triggers(progress.checked_losses, -verdict.score):
                progress.averaging_from = progress.step
                log.info("%s: averaging the weights from step %d.", self._stage, progress.step)
            progress.checked_losses.append(-verdict.score)

    def _learn(self, step: Step, batch: Any, done: float) -> None:
        progress = self._progress
        loss = self._optimiser.step(batch, progress.step, done, progress.averaging_from)
        if not math.isfinite(loss):
            raise GapcorefError(
                f"{self._stage}: the loss is {loss} at step {progress.step}. Lower the learning rate and "
                "use --restart."
            )
        progress.step += 1
        progress.units += step.size
        progress.losses.append(loss)

    def _evaluate(self, epoch: int) -> Verdict:
        progress = self._progress
        with self._optimiser.averaged():
            verdict = self._task.evaluate()
            progress.evaluations_since_best += 1
            if verdict.score is None or progress.best_score is None or verdict.score > progress.best_score:
                progress.best_score, progress.evaluations_since_best = verdict.score, 0
                self._best = get_weights(self._task.network)
                self._on_best()
        values = {"loss": float(np.mean(progress.losses)), **verdict.values}
        progress.losses.clear()
        progress.history.append(HistoryPoint(self._stage, progress.step, values))
        for name, value in values.items():
            tf.summary.scalar(name, value, step=progress.step)
        tf.summary.flush()
        (log.debug if self._quiet else log.info)(
            "%s, epoch %d of %d: %s; %s %ss a second",
            self._stage,
            epoch,
            len(self._epochs),
            ", ".join(f"{name} {value:.4g}" for name, value in values.items()),
            f"{progress.units / progress.seconds:,.0f}",
            self._task.unit,
        )
        return verdict
