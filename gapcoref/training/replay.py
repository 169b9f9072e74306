"""The corpora that a model has learned from, which fine-tuning replays so that it does not forget them."""

from collections.abc import Iterable
from dataclasses import replace

from e2e_coref.settings import Corpus
from gapcoref.data_prep.corpora.datasets import DATASETS
from gapcoref.store.manifest import Manifest, absolute, find_model
from gapcoref.store.own_data import is_public, read_own_data

_LABELLED = {
    f"{name}:train": Corpus(
        f"{name}:train",
        f"{name}:dev",
        "litbank" if name == "litbank" else "ontonotes",
        "gum:train" if name.startswith("ontogum") else "",
    )
    for name in ("ontogum", "ontogum_open", "litbank", "ontonotes", "everyday")
} | {"gum:train": Corpus("gum:train", "", "litbank", "")}


def corpora_of(model: Manifest) -> list[Corpus]:
    """Its labelled datasets, and the user's files that its run's folder names, if they still exist."""
    own = [
        corpus
        for corpus in read_own_data(model.folder).corpora
        if all(
            not source or is_public(source) or absolute(source).exists()
            for source in (corpus.train, corpus.dev, corpus.extra_mentions)
        )
    ]
    return [*(_LABELLED[name] for name in model.trained_on if name in _LABELLED), *own]


def own_corpora(start_from: str, corpora: Iterable[Corpus]) -> list[Corpus]:
    """The user's labelled files that a stage's model will have learned from, with their whole paths."""
    earlier = read_own_data(find_model(start_from)).corpora if start_from else ()

    def whole(source: str) -> str:
        return source if not source or is_public(source) else str(absolute(source))

    found = (
        replace(own, train=whole(own.train), dev=whole(own.dev), extra_mentions=whole(own.extra_mentions))
        for own in (*earlier, *corpora)
        if own.train not in DATASETS and not own.teacher
    )
    return list({corpus.train: corpus for corpus in found}.values())
