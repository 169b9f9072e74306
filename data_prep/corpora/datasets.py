"""Datasets by name, such as `ontogum:dev` and `gap:test`. Loading one fetches it if need be."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.corpora.download import check_corpus, corpus_folder, fetch, manifest
from gapcoref.data_prep.corpora.everyday import everyday_documents
from gapcoref.data_prep.corpora.wikipedia import wikipedia_passages
from gapcoref.data_prep.formats.prose_files import passages_of
from gapcoref.data_prep.formats.reading import Contents, read, read_documents, read_examples
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import FilePath, read_text

OPEN_GENRES = ("academic", "bio", "court", "interview", "news", "voyage")
"""The GUM genres whose texts allow commercial use."""

_THREE_SPLITS = ("train", "dev", "test")
_SPLITS = {
    "ontogum": _THREE_SPLITS,
    "ontogum_open": _THREE_SPLITS,
    "gum": ("train",),
    "litbank": _THREE_SPLITS,
    "ontonotes": _THREE_SPLITS,
    "everyday": ("train", "dev"),
    "prose": ("news", "blog", "textbooks", "novels", "wikipedia"),
    "gap": ("development", "validation", "test"),
}
_SHARED_WORDS = 12
"""Two texts that have this many words in a row in common are taken to be the same."""
DATASETS = tuple(f"{corpus}:{split}" for corpus, splits in _SPLITS.items() for split in splits)


def load(name_or_path: FilePath, *, need_clusters: bool = True) -> Contents:
    """A dataset by name, or whatever a file or folder holds."""
    if not is_dataset_name(name_or_path):
        return read(name_or_path, need_clusters=need_clusters)
    name = os.fspath(name_or_path)
    return load_examples(name) if _parse_name(name)[0] == "gap" else load_documents(name)


def load_documents(name: FilePath) -> list[Document]:
    """The documents of a dataset, or of a file or folder."""
    if not is_dataset_name(name):
        return read_documents(name)
    corpus, split = _parse_name(os.fspath(name))
    if corpus == "gap":
        raise InputError(f"{name} holds GAP rows, but documents with clusters are needed here")
    if corpus == "litbank":
        return _litbank(split)
    if corpus == "ontonotes":
        return _ontonotes(split)
    if corpus == "everyday":
        return everyday_documents(split)
    if corpus == "prose":
        return _prose(split)
    documents = _ontogum(split)
    if corpus == "gum":
        folder = fetch("gum")
        return [_with_native_mentions(document, folder) for document in documents]
    return [document for document in documents if corpus == "ontogum" or document.genre in OPEN_GENRES]


def load_examples(name: FilePath) -> list[GapExample]:
    """The rows of a GAP split, or of a file or folder."""
    if not is_dataset_name(name):
        return read_examples(name)
    corpus, split = _parse_name(os.fspath(name))
    if corpus != "gap":
        raise InputError(f"{name} holds documents with clusters, but GAP rows are needed here")
    return read_examples(fetch("gap") / f"gap-{split}.tsv")


def needed_by(name: str) -> tuple[str, ...]:
    """The corpora to fetch for a corpus's or a dataset's name."""
    corpus = _parse_name(name)[0] if ":" in name else name
    if corpus == "ontogum_open":
        return ("ontogum",)
    if corpus == "everyday":  # It comes with the package.
        return ()
    if corpus == "prose":
        return *(_parse_name(name)[1:] if ":" in name else _SPLITS[corpus]), "ontogum", "litbank", "gap"
    check_corpus(corpus)
    return ("ontogum", "gum") if corpus == "gum" else (corpus,)


def is_dataset_name(name_or_path: FilePath) -> bool:
    """True also for a near miss such as `gap:dev`, so that loading it lists the right names."""
    name = os.fspath(name_or_path)
    if name in DATASETS:
        return True
    corpus, colon, split = name.partition(":")
    looks_like_one = corpus.lower() in _SPLITS or (bool(colon) and corpus.isidentifier() and split.isalpha())
    return looks_like_one and not os.path.lexists(name)


def _parse_name(name: str) -> tuple[str, str]:
    corpus, _, split = name.partition(":")
    if name not in DATASETS:
        near = [known for known in DATASETS if known.startswith(f"{corpus.lower()}:")]
        raise InputError(
            f"there is no file or dataset {name!r}; the datasets are {', '.join(near or DATASETS)}"
        )
    return corpus, split


def _ontogum(split: str) -> list[Document]:
    folder = fetch("ontogum")
    section = read_text(folder / "splits.md").split(f"## {split}\n")[1].split("##")[0]
    # The texts of the Reddit documents are not distributed.
    names = [name for name in section.split() if name.startswith("GUM_") and "_reddit_" not in name]
    return [read_documents(folder / "coref/ontogum/conllu" / f"{name}.conllu")[0] for name in names]


def _with_native_mentions(document: Document, folder: Path) -> Document:
    path = folder / "coref/gum/conll" / f"{document.name}.conll"
    (native,) = read_documents(path)
    if native.words != document.words:
        raise InputError("its words are not those of the same document in OntoGUM", path)
    return document.with_clusters(native.clusters)


def _litbank(split: str) -> list[Document]:
    folder = fetch("litbank")
    listed = read_text(folder / "data/litbank_tenfold_splits/0" / f"{split}.ids").split()
    return [read_documents(folder / "coref/conll" / Path(name).with_suffix(".conll"))[0] for name in listed]


def _prose(split: str) -> list[Document]:
    """Drops passages that share text with held-out data, as GUM and GAP drew on the same sources."""
    folder = fetch(split)
    listed = (folder / file.path for file in manifest()[split])
    files = [file for file in listed if not file.name.startswith("LICENSE")]
    passages = wikipedia_passages(files, folder) if split == "wikipedia" else passages_of(files, folder)
    held_out = _held_out_runs()
    return [passage for passage in passages if held_out.isdisjoint(_runs(passage))]


@cache
def _held_out_runs() -> set[int]:
    """GAP's development rows count too, because the funnel needs rows that the ranker has not seen."""
    documents = [own for split in ("dev", "test") for own in (*_ontogum(split), *_litbank(split))]
    rows = (row for split in _SPLITS["gap"] for row in load_examples(f"gap:{split}"))
    documents += [tokenise(row.text).document for row in rows]
    return {run for document in documents for run in _runs(document)}


def _runs(document: Document) -> Iterator[int]:
    words = [word.lower() for word in document.words if word.isalpha()]
    return (hash(tuple(words[at : at + _SHARED_WORDS])) for at in range(len(words) - _SHARED_WORDS + 1))


def _ontonotes(split: str) -> list[Document]:
    path = corpus_folder("ontonotes") / f"{split}.conll"
    if not path.is_file():
        raise InputError(
            f"ontonotes:{split} is not prepared. OntoNotes is licensed by the LDC and cannot be downloaded; "
            "run `gapcoref data ontonotes DIR` on your own CoNLL-2012 tree"
        )
    return read_documents(path)


def public_name(source: str) -> str:
    """A name to show and to store in a model, without the user's folders."""
    return source if is_dataset_name(source) else Path(source).name or "data"


def require_words(documents: Sequence[Document], source: str) -> None:
    """A file made for a scorer, or a skeleton, has only placeholders."""
    for document in documents:
        if document.words and not document.has_words:
            raise InputError(f"the document {document.key} has no words for the model to read", source)


def scheme_of(documents: Sequence[Document]) -> str:
    """`litbank` if singletons are marked throughout, and not just left here and there."""
    sizes = [len(set(cluster)) for document in documents for cluster in document.clusters]
    return "litbank" if sizes.count(1) > 0.1 * len(sizes) else "ontonotes"
