"""Training the span ranker on CoNLL-style corpora."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from e2e_coref.batching import Batch, Instance, make_batch
from e2e_coref.clustering.decoder import Clustering
from e2e_coref.encoder.adapters import Adapters
from e2e_coref.features import Features, Prepared, sentences_of
from e2e_coref.network import Ranking, SpanRankingNetwork
from e2e_coref.ops import Tensor
from e2e_coref.ranker import Ranker
from e2e_coref.settings import TrainingSettings
from e2e_coref.training.adapted_layers import AdaptedLayers
from e2e_coref.training.losses import Targets, antecedent_loss, coarse_loss, make_targets, mention_loss
from e2e_coref.training.trainer import Step, Verdict, steps_of
from e2e_coref.training.windows import Windows
from e2e_coref.weights import Block
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.utilities.errors import GapcorefWarning
from gapcoref.eval.metrics.cluster_scores import score_documents

SHORT_WORDS = 150
_TRAIN_SAMPLE = 3
"""Documents of each corpus that are scored, to show the gap between train and dev."""
_ADAPTING_DOCUMENTS = 30
_SINGLETON_THRESHOLDS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)


@dataclass(frozen=True)
class TrainingCorpus:
    name: str
    scheme: str
    train: Sequence[Prepared]
    dev: Sequence[Prepared]
    extra_mentions: dict[str, Document] = field(default_factory=dict)
    """By document key: the same words under a fuller annotation."""


class Draw(NamedTuple):
    """One document, as one epoch sees it."""

    corpus: TrainingCorpus
    text: Prepared
    sentences: slice
    hide_genre: bool

    @property
    def words(self) -> int:
        return sum(map(len, self.text.document.sentences[self.sentences]))


class Inputs(NamedTuple):
    batch: Batch
    windows: Windows | tuple[()]
    """While adapters learn. The batch then holds the output of the frozen layers alone."""


class WithAdapters(Block):
    """All that learns, for the trainer and its checkpoints."""

    def __init__(self, network: SpanRankingNetwork, adapters: Adapters):
        super().__init__()
        self.ranker, self.adapters = network, adapters


class Clusterer(Protocol):
    """The whole pipeline around a ranker, so that dev scores are those that users will get."""

    ranker: Ranker

    def cluster(self, documents: Iterable[Document], scheme: str) -> Iterable[Clustering]: ...


class RankerTask:
    unit = "word"

    def __init__(
        self,
        model: Clusterer,
        corpora: Sequence[TrainingCorpus],
        settings: TrainingSettings,
        *,
        tunes_threshold: bool = True,
    ):
        self._with_singletons = [own for own in corpora if tunes_threshold and own.scheme == "litbank"]
        self.model, self.corpora, self.settings = model, corpora, settings
        self.ranker = ranker = model.ranker
        self._adapted = source if isinstance(source := ranker.reader.source, AdaptedLayers) else None
        self.network = (
            WithAdapters(ranker.network, self._adapted.adapters) if self._adapted else ranker.network
        )

    def adapt(self) -> None:
        """Sets a new network's input scales from a spread of the training documents."""
        texts = [text for corpus in self.corpora for text in corpus.train]
        features = self.ranker.reader.read(texts[:: max(1, len(texts) // _ADAPTING_DOCUMENTS)])
        sample = [Instance(feature.crop(0, 30), "ontonotes") for feature in features]
        self.ranker.network.words.adapt(make_batch(sample, self.ranker.settings))

    def epoch(self, random: np.random.Generator) -> list[Step]:
        draws = [self._draw(corpus, text, random) for corpus in self.corpora for text in corpus.train]
        batched = partial(steps_of, limit=self.settings.batch_words, size=lambda draw: draw.words)
        if not self._adapted:
            return batched(draws, load=self._load, random=random)
        # Attention pads every window to the batch's longest, so short documents keep to themselves.
        short = [draw for draw in draws if len(draw.text.document.words) <= SHORT_WORDS]
        long = [draw for draw in draws if len(draw.text.document.words) > SHORT_WORDS]
        steps = [step for own in (short, long) for step in batched(own, load=self._load, random=random)]
        return [steps[index] for index in random.permutation(len(steps))]

    def _draw(self, corpus: TrainingCorpus, text: Prepared, random: np.random.Generator) -> Draw:
        count = len(text.document.sentences)
        length = min(self.settings.crop_sentences or count, count)
        first = int(random.integers(count - length + 1))
        return Draw(corpus, text, slice(first, first + length), random.random() < self.settings.hide_genre)

    def read(self, texts: Sequence[Prepared]) -> list[Features]:
        """The part of each text's features that no training changes."""
        return self.ranker.reader.read(texts, self._adapted and self._adapted.frozen)

    def inputs(self, items: Sequence[Instance], texts: Sequence[Prepared], crops: Sequence[slice]) -> Inputs:
        """Each item holds what `read` gave for the words of its text that are in its crop."""
        windows = (
            self._adapted.windows([text.encoder_input for text in texts], crops) if self._adapted else ()
        )
        return Inputs(make_batch(items, self.ranker.settings, with_attention=bool(windows)), windows)

    def rank(self, inputs: Inputs) -> Ranking:
        batch = inputs.batch
        if self._adapted and inputs.windows:
            vectors, attention = self._adapted.complete(batch.vectors, batch.attention, inputs.windows)
            batch = batch._replace(vectors=vectors, attention=attention)
        return self.ranker.network(batch, training=True)

    def _load(self, draws: Sequence[Draw]) -> tuple[Inputs, Targets]:
        items, extras, crops, texts = [], [], [], [draw.text for draw in draws]
        for draw, whole in zip(draws, self.read(texts), strict=True):
            first, stop = draw.sentences.start, draw.sentences.stop
            document = replace(whole.document, genre="") if draw.hide_genre else whole.document
            items.append(Instance(replace(whole, document=document).crop(first, stop), draw.corpus.scheme))
            crops.append(sentences_of(document, first, stop)[1])
            extra = draw.corpus.extra_mentions.get(document.key)
            extras.append(sentences_of(extra, first, stop)[0] if extra else None)
        inputs = self.inputs(items, texts, crops)
        return inputs, make_targets(inputs.batch, [item.features.document for item in items], extras)

    def loss(self, labelled: tuple[Inputs, Targets]) -> Tensor:
        return self.loss_of(self.rank(labelled[0]), labelled[1])

    def loss_of(self, ranking: Ranking, targets: Targets) -> Tensor:
        loss = antecedent_loss(ranking, targets) + self.settings.mention_loss * mention_loss(ranking, targets)
        if self.settings.coarse_loss and self.ranker.settings.coarse_to_fine:
            loss += self.settings.coarse_loss * coarse_loss(ranking, targets)
        return loss

    def evaluate(self) -> Verdict:
        """Tunes the singleton threshold first, as the model that is saved will have it tuned."""
        values, dev_scores, known = {}, [], self.tune_singleton_threshold()
        for corpus in self.corpora:
            sample = corpus.train[:: max(1, len(corpus.train) // _TRAIN_SAMPLE)][:_TRAIN_SAMPLE]
            threshold = self.ranker.threshold_in(corpus.scheme)
            if sample:
                found = self._cluster(sample, corpus.scheme)
                values[f"train/{corpus.name}"] = _conll_f1(sample, found, threshold)
            if corpus.dev:
                found = known.get(corpus.name) or self._cluster(corpus.dev, corpus.scheme)
                values[f"dev/{corpus.name}"] = _conll_f1(corpus.dev, found, threshold)
                dev_scores.append(values[f"dev/{corpus.name}"])
        return Verdict(float(np.mean(dev_scores)) if dev_scores else None, values)

    def tune_singleton_threshold(self) -> dict[str, list[Clustering]]:
        """On the dev sets that mark singletons, if there are any. Gives their clusterings, by corpus."""
        found = {corpus.name: self._cluster(corpus.dev, "litbank") for corpus in self._with_singletons}
        if texts := [text for corpus in self._with_singletons for text in corpus.dev]:
            conll_f1 = partial(_conll_f1, texts, list(chain(*found.values())))
            self.ranker.singleton_threshold = max(_SINGLETON_THRESHOLDS, key=conll_f1)
        return found

    def _cluster(self, texts: Sequence[Prepared], scheme: str) -> list[Clustering]:
        return list(self.model.cluster((text.document for text in texts), scheme))


def _conll_f1(texts: Sequence[Prepared], found: Sequence[Clustering], threshold: float | None) -> float:
    key = [text.document for text in texts]
    response = [
        document.with_clusters(own.clusters(threshold)) for document, own in zip(key, found, strict=True)
    ]
    with warnings.catch_warnings(action="ignore", category=GapcorefWarning):
        return score_documents(key, response).conll_f1
