"""Opens any model folder: a span ranker's, or that of a model that answers only GAP rows."""

import os

from gap_head.ensemble.baselines import Baseline
from gap_head.ensemble.model import Ensemble
from gap_head.model import Model
from gapcoref.store.ensemble import load_gap_model
from gapcoref.store.manifest import system_of
from gapcoref.store.models import load_model

AnyModel = Model | Ensemble | Baseline


def load_any_model(name: str | os.PathLike[str]) -> AnyModel:
    return load_model(name) if system_of(name) == "ranker" else load_gap_model(name)
