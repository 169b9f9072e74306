"""Opens any model folder: a span ranker's, or that of a model that answers only GAP rows."""

import os

from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.model import Ensemble
from gapcoref.model import Model
from gapcoref.store.ensemble import load_gap_model
from gapcoref.store.manifest import system_of
from gapcoref.store.models import load_model

AnyModel = Model | Ensemble | Baseline


def load_any_model(name: str | os.PathLike[str], *, cache: bool = False) -> AnyModel:
    return load_model(name, cache=cache) if system_of(name) == "ranker" else load_gap_model(name, cache=cache)
