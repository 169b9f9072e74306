"""The model that a stage starts from. A stopped stage goes on from the same one, even after an upgrade."""

from pathlib import Path

from e2e_coref.backend import device_name, keras
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.precision import Precision
from e2e_coref.ranker import Ranker
from e2e_coref.training.adapted_layers import AdaptedLayers
from e2e_coref.training.checkpoint import load_checkpoint
from gapcoref.data_prep.utilities.errors import ModelError, warn
from gapcoref.data_prep.utilities.progress import log
from gapcoref.model import Model
from gapcoref.store.borrowing import model_of
from gapcoref.store.manifest import find_model, read_manifest, shipped_models
from gapcoref.store.models import copy_model, load_model
from gapcoref.store.side_heads import read_side_heads
from gapcoref.training.experiments import Experiment
from gapcoref.training.folder import StageFolder


def starting_model(experiment: Experiment, stage: StageFolder, adapter_rate: float) -> Model:
    """Ready to train. The trainer then puts in the weights of any checkpoint."""
    log.info("Device: %s", device_name())
    keras.utils.set_random_seed(experiment.seed)
    start, is_mixed = experiment.start_from, experiment.training.mixed_precision
    adapters_learn = experiment.encoder.adapter_rank and adapter_rate and experiment.ranker.language_model
    # While adapters learn, the whole encoder is never run, so it need not be converted.
    precision: Precision = "int8" if is_mixed and not adapters_learn else "float32"
    if not start:
        model = _untrained(experiment, precision)
    elif stage.began_from_earlier(start):
        model = _as_begun(experiment, stage, precision)
    else:
        model = _loaded(start, experiment, precision)
        if start in shipped_models():
            copy_model(find_model(start), stage.start_copy)
    if adapters_learn:
        model.ranker.reader.source = AdaptedLayers(model.ranker.reader.encoder, bfloat16=is_mixed)
    return model


def _untrained(experiment: Experiment, precision: Precision) -> Model:
    encoder = Encoder(experiment.encoder, precision=precision, cache=True)
    return model_of(Ranker(encoder, experiment.ranker), {})


def _loaded(model: str | Path, experiment: Experiment, precision: Precision) -> Model:
    return load_model(
        model, encoder=experiment.encoder, ranker=experiment.ranker, precision=precision, cache=True
    )


def _as_begun(experiment: Experiment, stage: StageFolder, precision: Precision) -> Model:
    """The earlier shipped model. Releases up to 0.2.0 kept no copy, but `train` saved all that it needs."""
    name = experiment.start_from
    if copy := stage.start_of(name):
        return _loaded(copy, experiment, precision)
    if (checkpoint := stage.path / "checkpoints" / "ranker.h5").exists():
        progress, arrays = load_checkpoint(checkpoint)
        if progress.history:  # Before the first evaluation, a model there is an earlier run's.
            return _loaded(stage.model, experiment, precision)
        if not experiment.encoder.adapter_rank or any(key.startswith("adapters.") for key in arrays["best"]):
            warn(f"the checkpoint has no funnel, and the newer {name}'s does not fit; `finetune` trains one")
            model, newer = _untrained(experiment, precision), read_manifest(name)
            model.trained_on = newer.trained_on
            model.side_heads = read_side_heads(newer, model.ranker.reader.encoder, experiment.ranker)
            return model
    raise ModelError(
        f"{stage.path}: this work cannot go on without the weights of the earlier {name}. Name its folder "
        f"with --from; it is gapcoref/models/{name} in the release that began the work. Or use --restart."
    )
