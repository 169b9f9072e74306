"""The training stages, each of which fills a folder and resumes where it stopped."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.features import Prepared
from e2e_coref.long_text.segments import fits
from e2e_coref.settings import Corpus
from e2e_coref.training.ranker_task import RankerTask, TrainingCorpus
from e2e_coref.training.trainer import Task, Trainer
from gap_head.finetuning import FineTuning
from gap_head.questions import Row, prepare_rows
from gap_head.ranker_tuning import RankerTuningTask
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.formats.writing import write_answers
from gapcoref.data_prep.utilities.errors import SettingError, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.model import Model
from gapcoref.store.fingerprints import Records, summary, text_marks, warn_if_trained_on
from gapcoref.store.manifest import find_model, read_manifest, require_replaceable
from gapcoref.store.models import save_model
from gapcoref.store.own_data import read_own_data
from gapcoref.store.resumable import OtherRun, Recipe
from gapcoref.store.side_heads import KINDS
from gapcoref.store.upgrades import names_of
from gapcoref.training.data import (
    LoadedCorpus,
    load_corpora,
    load_gap_splits,
    public_name,
    warn_of_test_splits,
)
from gapcoref.training.entity_types import sample_of
from gapcoref.training.excerpts import excerpts, with_long_documents_cropped
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder, require_start_kept
from gapcoref.training.gap_rows import divided, training_rows
from gapcoref.training.judging import Judge, dev_documents, dev_rows
from gapcoref.training.replay import own_corpora
from gapcoref.training.starting import starting_model
from gapcoref.training.teaching import with_teacher_labels

History = list[HistoryPoint]


def _run_stage(
    experiment: Experiment, out: Path, recipe: Recipe, work: Callable[[StageFolder], History], restart: bool
) -> StageFolder:
    """Does `work` in the folder `out`, unless that holds its finished result."""
    stage = _stage_in(out, experiment)
    with stage.claimed(recipe, restart=restart):
        if not stage.is_done():
            stage.finish(work(stage))
    return stage


def _stage_in(out: Path, experiment: Experiment) -> StageFolder:
    require_start_kept(experiment.start_from, out)
    require_replaceable(out / "model")
    return StageFolder(out)


def train(experiment: Experiment, out: Path, *, restart: bool = False) -> StageFolder:
    """Trains the span ranker on CoNLL-style corpora, and on `training.gap_share` of the GAP rows."""
    if not (corpora := load_corpora(experiment.training.corpora)):
        raise SettingError("training.corpora is empty; name a corpus there, or pass --train")
    recipe = _recipe(experiment, corpora, leave_out="gap")
    gap, examples = experiment.gap, mixed_in_rows(experiment)
    if examples:
        recipe["data"] |= {f"gap.{split}": summary(rows) for split, rows in examples.items()}
        recipe["gap"] = {key: getattr(gap, key) for key in ("swapped_twins", "renamed_twins")}
        recipe["gap"]["ranker"] = {"loss_weight": gap.ranker.loss_weight}

    def work(stage: StageFolder) -> History:
        model = starting_model(experiment, stage, experiment.training.adapter_learning_rate)
        dev_sets = [own for corpus in corpora for own in dev_documents(corpus, "ranker")]
        dev_sets += dev_rows(gap.dev, examples.get("dev", ()), "detected", "ranker")
        judge = Judge(experiment, stage, dev_sets, sample_of(corpora))
        save = partial(save_model, model, stage.model, own_corpora=_own_corpora(experiment, corpora))
        for corpus in corpora:
            _note_training_data(model, corpus.source.train, corpus.train)
        model.ranker.default_scheme = corpora[0].scheme
        if not dev_sets:
            log.info("There is no dev set, so the last weights are kept.")
        conll = _ranker_task(model, experiment, corpora)
        if not experiment.start_from:
            conll.adapt()
        task: Task = conll
        if examples:
            _note_training_data(model, gap.train, examples["train"])
            rows = training_rows(model.ranker, examples["train"], gap)
            dev = prepare_rows(model.ranker, examples["dev"], public_name(gap.dev))
            task = RankerTuningTask(conll, rows, dev, replace(gap.ranker, replay=math.inf))
        trainer = Trainer(
            task,
            experiment.training.schedule,
            folder=stage.path,
            stage="ranker",
            seed=experiment.seed,
            adapter_rate=experiment.training.adapter_learning_rate,
            on_best=save,
        )
        history = trainer.train().history
        conll.tune_singleton_threshold()
        save()
        judge.conclude(history)
        return history

    return _run_stage(experiment, out, recipe, work, restart)


def mixed_in_rows(experiment: Experiment) -> dict[str, list[GapExample]]:
    """By split, the GAP rows that `train` reads. `finetune` gets the other training rows."""
    if not (share := experiment.training.gap_share):
        return {}
    warn_of_test_splits(experiment.gap.train, experiment.gap.dev)
    examples = load_gap_splits(experiment.gap)
    if not (rows := divided(examples["train"], share)[0]):
        raise SettingError(f"training.gap_share={share:g} takes none of the rows of {experiment.gap.train}")
    return examples | {"train": rows}


def finetune(
    experiment: Experiment, out: Path, *, restart: bool = False, baselines: Sequence[str] = ()
) -> StageFolder:
    """Trains on GAP-style rows. An ensemble's networks, and `baselines`, each get a folder inside `out`."""
    if experiment.system == "ranker":
        return _finetune_ranker(experiment, out, restart)
    from gapcoref.training.ensemble import EnsembleTraining

    training = EnsembleTraining(experiment)

    def judged(work: Callable[[StageFolder], History], stage: StageFolder) -> History:
        rows = dev_rows(experiment.gap.dev, training.examples["dev"], "given", experiment.system)
        judge = Judge(experiment, stage, rows)
        judge.conclude(history := work(stage))
        return history

    def fit_all(stage: StageFolder) -> History:
        for part in parts:
            name = part.path.name
            try:
                _run_stage(experiment, part.path, training.recipe(name), partial(training.fit, name), False)
            except OtherRun as error:
                raise OtherRun(f"{error}\nTo keep the other members, delete {part.path} instead.") from None
        training.average(stage)
        return [point for part in parts for point in part.history()]

    if (system := experiment.system) != "ensemble":
        work = partial(judged, partial(training.fit, system))
        return _run_stage(experiment, out, training.recipe(system), work, restart)
    stage = _stage_in(out, experiment)
    parts = [_stage_in(out / name, experiment) for name in (*training.networks, *baselines)]
    # The average costs nothing, so it is always made again, and its own settings may change.
    with stage.claimed({"seed": experiment.seed, "system": "ensemble"}, restart=restart):
        for part in parts if restart else ():
            part.discard()
        stage.finish(judged(fit_all, stage))
    return stage


def _finetune_ranker(experiment: Experiment, out: Path, restart: bool) -> StageFolder:
    settings, examples = experiment.gap, finetuning_rows(experiment)
    warn_of_test_splits(settings.train, settings.dev)
    replays = settings.ranker.schedule.epochs and settings.ranker.replay
    if replays and experiment.training.corpora:
        names = listed(public_name(corpus.train) for corpus in experiment.training.corpora)
        log.info("Replaying %s against forgetting; --set gap.ranker.replay=0 does without.", names)
    elif replays:
        warn("none of the model's corpora is at hand to replay, so it may forget them; set training.corpora")
    corpora = load_corpora(experiment.training.corpora) if replays else []
    recipe = _recipe(experiment, corpora, leave_out="")
    recipe["data"] |= {f"gap.{split}": summary(rows) for split, rows in examples.items()}
    del recipe["training"]["schedule"]

    def work(stage: StageFolder) -> History:
        model = starting_model(experiment, stage, settings.ranker.adapter_learning_rate)
        warn_if_trained_on(model.trained_on, examples["train"], "the funnel will trust the ranker too much")
        warn_if_trained_on(model.trained_on, examples["dev"], "the dev scores are too high")
        if not examples["dev"] and not model.scorer:
            warn("there is no dev set, so the model's probabilities will not be calibrated")
        _note_training_data(model, settings.train, examples["train"])
        rows = training_rows(model.ranker, examples["train"], settings)
        dev = prepare_rows(model.ranker, examples["dev"], public_name(settings.dev))
        replayed = _enough_to_replay(corpora, rows, experiment)
        for corpus in replayed:
            _note_training_data(model, corpus.source.train, corpus.train)
        dev_sets = [
            *dev_rows(settings.dev, examples["dev"], "given", "funnel"),
            *dev_rows(settings.dev, examples["dev"], "detected", "gap-ranker"),
            *(own for corpus in replayed for own in dev_documents(corpus, "gap-ranker", decides=False)),
        ]
        judge = Judge(experiment, stage, dev_sets)
        # A share of a dev set is too little to tune on.
        conll = _ranker_task(model, experiment, replayed, tunes_threshold=replayed == corpora)
        outcome = FineTuning(conll, model, settings, folder=stage.path, seed=experiment.seed).run(rows, dev)
        conll.tune_singleton_threshold()
        save_model(model, stage.model, own_corpora=_own_corpora(experiment, corpora))
        judge.conclude(outcome.history)
        for setting, answers in outcome.out_of_fold.items():
            write_answers(stage.out_of_fold(setting), answers)
        return outcome.history

    return _run_stage(experiment, out, recipe, work, restart)


def finetuning_rows(experiment: Experiment) -> dict[str, list[GapExample]]:
    """By split. Refuses whatever would stop `finetune` later."""
    settings, layers = experiment.gap, experiment.encoder.layers
    reads_a_layer = experiment.ranker.language_model and settings.funnel.input == "evidence"
    if reads_a_layer and settings.funnel.layer not in layers:
        raise SettingError(f"gap.funnel.layer must be among encoder.layers {list(layers)}")
    examples, share = load_gap_splits(settings), experiment.training.gap_share
    # The funnel would overtrust a ranker that has fitted its rows.
    if not (rows := divided(examples["train"], share)[1]):
        raise SettingError(f"training.gap_share={share:g} leaves no row of {settings.train} for the funnel")
    return examples | {"train": rows}


def _recipe(experiment: Experiment, corpora: Sequence[LoadedCorpus], *, leave_out: str) -> dict[str, Any]:
    unused = (leave_out, "system", "stages", "ensemble", "rewriting", *KINDS)
    recipe = {key: value for key, value in asdict(experiment).items() if key not in unused}
    models = (experiment.start_from, *(corpus.source.teacher for corpus in corpora))
    marks = {model: read_manifest(model).weights_mark for model in models if model}
    recipe["start_from"] = marks.get(experiment.start_from, "")
    recipe["data"] = {
        f"{corpus.name}.{split}": summary(documents)
        for corpus in corpora
        for split, documents in (
            ("train", corpus.train),
            ("dev", corpus.dev),
            ("extra_mentions", list(corpus.extra_mentions.values())),
        )
    }
    for corpus in corpora:
        if corpus.source.teacher:
            recipe["data"][f"{corpus.name}.teacher"] = marks[corpus.source.teacher]
    return recipe | names_of(marks)


def _note_training_data(model: Model, source: str, records: Records) -> None:
    name = public_name(source)
    model.trained_on[name] = sorted({*model.trained_on.get(name, ()), *text_marks(records)})


def _own_corpora(experiment: Experiment, corpora: Sequence[LoadedCorpus]) -> list[Corpus]:
    """The user's files that the stage's model will have learned from."""
    start = read_own_data(find_model(experiment.start_from)).corpora if experiment.start_from else ()
    return own_corpora([*start, *(corpus.source for corpus in corpora)])


def _ranker_task(
    model: Model, experiment: Experiment, corpora: Sequence[LoadedCorpus], *, tunes_threshold: bool = True
) -> RankerTask:
    prepared = [
        TrainingCorpus(
            corpus.name,
            corpus.scheme,
            model.ranker.prepare_corpus(
                corpus.train + excerpts(corpus.train, experiment.training.excerpts, corpus.scheme),
                public_name(corpus.source.train),
            ),
            _prepared_dev(model, corpus),
            corpus.extra_mentions,
        )
        for corpus in map(with_long_documents_cropped, map(with_teacher_labels, corpora))
    ]
    return RankerTask(model, prepared, experiment.training, tunes_threshold=tunes_threshold)


def _prepared_dev(model: Model, corpus: LoadedCorpus) -> list[Prepared]:
    """The pipeline reads a long document in segments, so it is never encoded whole."""
    reader = model.ranker.reader
    texts = [reader.prepare(document) for document in corpus.dev if document.words]
    short = [text for text in texts if fits(text.document, model.block_words)]
    reader.fill_cache(short, public_name(corpus.source.dev))
    return texts


def _enough_to_replay(
    corpora: Sequence[LoadedCorpus], rows: Sequence[Row], experiment: Experiment
) -> list[LoadedCorpus]:
    """A random share of each corpus, so that a few GAP rows do not cost the encoding of whole corpora."""
    tuning, random = experiment.gap.ranker, np.random.default_rng(experiment.seed)
    wanted = tuning.replay * tuning.schedule.epochs * sum(row.question.words for row in rows)
    share = wanted / max(1, sum(len(document.words) for corpus in corpora for document in corpus.train))

    def some(documents: list[Document]) -> list[Document]:
        chosen = random.permutation(len(documents))[: math.ceil(share * len(documents))]
        return [documents[index] for index in sorted(chosen)]

    return [replace(corpus, train=some(corpus.train), dev=some(corpus.dev)) for corpus in corpora]
