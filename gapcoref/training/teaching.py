"""A teacher's labels for a corpus. They are kept on disk, as a million words take half an hour."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gapcoref import __version__
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.download import features_folder
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.progress import log, progress_bar
from gapcoref.store.fingerprints import checksum_of, summary
from gapcoref.store.manifest import read_manifest
from gapcoref.store.models import load_model
from gapcoref.training.data import LoadedCorpus, public_name


def with_teacher_labels(corpus: LoadedCorpus) -> LoadedCorpus:
    """The teacher's clusters replace the training documents' own. Dev documents keep theirs."""
    if not (teacher := corpus.source.teacher):
        return corpus
    name = public_name(corpus.source.train)
    return replace(corpus, train=labelled_by(teacher, corpus.train, corpus.scheme, name))


def labelled_by(teacher: str, texts: Sequence[Document], scheme: str, name: str) -> list[Document]:
    """The texts with the teacher's clusters. `name` is what the log calls them."""
    version = checksum_of((__version__, read_manifest(teacher).weights_mark), 12)
    keys = ((scheme, summary([own]), own.paragraph_starts, own.speaker_names) for own in texts)
    files = [features_folder() / f"labels-{version}" / f"{checksum_of(key, 32)}.json" for key in keys]
    labelled = [_read(file, document) for file, document in zip(files, texts, strict=True)]
    if missing := [index for index, found in enumerate(labelled) if found is None]:
        documents = [texts[index] for index in missing]
        log.info("Labelling %s with %s, in the %s scheme.", name, public_name(teacher), scheme)
        model = load_model(teacher, precision="int8", second_reading=True)
        threshold = model.ranker.threshold_in(scheme)
        found = (clustering.clusters(threshold) for clustering in model.cluster(documents, scheme))
        with progress_bar(f"Labelling {name}", sum(len(own.words) for own in documents), unit="word") as bar:
            for index, document, clusters in zip(missing, documents, found, strict=True):
                write_text(files[index], json.dumps(clusters))
                labelled[index] = document.with_clusters(clusters)
                bar.update(len(document.words))
    return list(filter(None, labelled))


def _read(file: Path, document: Document) -> Document | None:
    """None for an entry that is absent or damaged."""
    try:
        clusters = json.loads(file.read_bytes())
        return document.with_clusters(tuple(tuple((first, last) for first, last in own) for own in clusters))
    except (OSError, ValueError, TypeError):
        return None
