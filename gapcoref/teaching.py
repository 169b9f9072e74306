"""Labels a corpus's training text with another model, for a smaller one to learn from."""

from dataclasses import replace
from typing import cast

from data_prep.documents import Document
from data_prep.progress import log
from gapcoref.model_store import load_model
from gapcoref.prediction import predict
from gapcoref.training_data import LoadedCorpus, public_name


def as_taught(corpus: LoadedCorpus) -> LoadedCorpus:
    """The teacher's clusters replace the training documents' own. Dev documents keep theirs."""
    if not (teacher := corpus.source.teacher):
        return corpus
    name = public_name(corpus.source.train)
    log.info("Labelling %s with %s, in the %s scheme.", name, public_name(teacher), corpus.scheme)
    model = load_model(teacher, precision="float32")
    labelled = predict(model, corpus.train, scheme=corpus.scheme, cache_as=name).response
    return replace(corpus, train=cast(list[Document], labelled))
