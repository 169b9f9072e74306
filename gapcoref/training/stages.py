"""The training stages of the span ranker, each of which fills a folder and resumes where it stopped."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from e2e_coref.features import Prepared
from e2e_coref.long_text.segments import fits
from e2e_coref.training.ranker_task import RankerTask, TrainingCorpus
from e2e_coref.training.trainer import Task, Trainer
from gap_head.finetuning import FineTuning
from gap_head.questions import Row, prepare_rows
from gap_head.ranker_tuning import RankerTuningTask
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.writing import write_answers
from gapcoref.data_prep.utilities.errors import SettingError, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.progress import log
from gapcoref.eval.evaluation import HistoryPoint
from gapcoref.model import Model
from gapcoref.store.fingerprints import Records, summary, text_marks, warn_if_trained_on
from gapcoref.store.manifest import read_manifest
from gapcoref.store.models import save_model
from gapcoref.store.side_heads import KINDS
from gapcoref.store.upgrades import names_of
from gapcoref.training.data import LoadedCorpus, load_corpora, public_name
from gapcoref.training.entity_types import sample_of
from gapcoref.training.excerpts import excerpts, with_long_documents_cropped
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder
from gapcoref.training.gap_rows import Splits, finetuning_rows, mixed_in_rows, training_rows
from gapcoref.training.judging import Judge, dev_documents, dev_rows
from gapcoref.training.replay import own_corpora
from gapcoref.training.starting import starting_model
from gapcoref.training.teaching import with_teacher_labels


def train(experiment: Experiment, out: Path, *, restart: bool = False) -> StageFolder:
    """Trains the span ranker on CoNLL-style corpora, and on `training.gap_share` of the GAP rows."""
    if not (corpora := load_corpora(experiment.training.corpora)):
        raise SettingError("training.corpora is empty; name a corpus there, or pass --train")
    gap, examples = experiment.gap, mixed_in_rows(experiment)
    recipe = _recipe(experiment, corpora, examples)
    del recipe["gap"]
    if examples:
        recipe["gap"] = {key: getattr(gap, key) for key in ("swapped_twins", "renamed_twins")}
        recipe["gap"]["ranker"] = {"loss_weight": gap.ranker.loss_weight}
    work = partial(_train, experiment, corpora, examples)
    return StageFolder(out).fill(work, recipe, reads=experiment.models_read, restart=restart)


def _train(
    experiment: Experiment, corpora: Sequence[LoadedCorpus], examples: Splits, stage: StageFolder
) -> list[HistoryPoint]:
    settings, gap = experiment.training, experiment.gap
    model = starting_model(experiment, stage, settings.adapter_learning_rate)
    dev_sets = [own for corpus in corpora for own in dev_documents(corpus, "ranker")]
    dev_sets += dev_rows(gap.dev, examples.get("dev", ()), "detected", "ranker")
    judge = Judge(experiment, stage, dev_sets, sample_of(corpora))
    own = own_corpora(experiment.start_from, settings.corpora)
    save = partial(save_model, model, stage.model, own_corpora=own)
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
        task = RankerTuningTask(conll, rows, dev, replace(gap.ranker, replay=math.inf, blend=1))
    trainer = Trainer(
        task,
        settings.schedule,
        folder=stage.path,
        stage="ranker",
        seed=experiment.seed,
        adapter_rate=settings.adapter_learning_rate,
        on_best=save,
    )
    history = trainer.train().history
    conll.tune_singleton_threshold()
    save()
    judge.conclude(history)
    return history


def finetune(experiment: Experiment, out: Path, *, restart: bool = False) -> StageFolder:
    """Tunes the span ranker on GAP-style rows, and trains its funnel."""
    tuning, examples = experiment.gap.ranker, finetuning_rows(experiment)
    replays = tuning.schedule.epochs and tuning.replay
    if replays and experiment.training.corpora:
        names = listed(public_name(corpus.train) for corpus in experiment.training.corpora)
        log.info("Replaying %s against forgetting; --set gap.ranker.replay=0 does without.", names)
    elif replays:
        warn("none of the model's corpora is at hand to replay, so it may forget them; set training.corpora")
    corpora = load_corpora(experiment.training.corpora) if replays else []
    recipe = _recipe(experiment, corpora, examples)
    del recipe["training"]["schedule"]
    work = partial(_finetune, experiment, corpora, examples)
    return StageFolder(out).fill(work, recipe, reads=experiment.models_read, restart=restart)


def _finetune(
    experiment: Experiment, corpora: list[LoadedCorpus], examples: Splits, stage: StageFolder
) -> list[HistoryPoint]:
    settings = experiment.gap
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
    own = own_corpora(experiment.start_from, (corpus.source for corpus in corpora))
    save_model(model, stage.model, own_corpora=own)
    judge.conclude(outcome.history)
    for setting, answers in outcome.out_of_fold.items():
        write_answers(stage.out_of_fold(setting), answers)
    return outcome.history


def _recipe(experiment: Experiment, corpora: Sequence[LoadedCorpus], examples: Splits) -> dict[str, Any]:
    unused = ("system", "stages", "ensemble", "rewriting", *KINDS)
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
    recipe["data"] |= {f"gap.{split}": summary(rows) for split, rows in examples.items()}
    return recipe | names_of(marks)


def _note_training_data(model: Model, source: str, records: Records) -> None:
    name = public_name(source)
    model.trained_on[name] = sorted({*model.trained_on.get(name, ()), *text_marks(records)})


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
