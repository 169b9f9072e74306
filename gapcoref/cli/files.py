"""Defines the commands `convert`, `data`, `cache` and `model`."""

from pathlib import Path
from typing import Annotated

import typer

from gapcoref.cli import options
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.data_prep.utilities.progress import log


def convert(
    source: Annotated[
        str, typer.Argument(metavar="IN", help="A file, a folder, or a dataset such as ontogum:dev.")
    ],
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="To write: .conll, .conllu, .jsonl or NAME.brat.")
    ],
) -> None:
    """Convert between CoNLL, CoNLL-U, JSON lines and brat.

    Words, sentences, speakers and clusters are kept; what OUT's format would change is refused.
    """
    from gapcoref.data_prep.corpora.datasets import load_documents
    from gapcoref.data_prep.formats.writing import check_apart, check_output, write_documents

    check_apart(out, [source])
    check_output(out, "documents")
    documents = load_documents(source)
    write_documents(out, documents)
    log.info("Wrote %s to %s", counted(len(documents), "document"), out)


def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="ontogum, gum, litbank, entity_types, quotations, pdnc, gap, gap_weights, winobias, "
            "winogender, emma, news, blog, textbooks or novels. By default, all.",
        ),
    ] = None,
) -> None:
    """Download the open corpora, and print their folders.

    Other commands download what they need by themselves; this is for working offline later. Every file is
    checked against its checksum. GAPCOREF_DATA_MIRROR names an address or folder to use in place of GitHub.
    """
    from gapcoref.data_prep.corpora import datasets, download

    wanted = dict.fromkeys(
        corpus for name in names or download.manifest() for corpus in datasets.needed_by(name)
    )
    for corpus in wanted:
        options.show(f"{corpus}\t{download.fetch(corpus)}")


def ontonotes(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR",
            help="A CoNLL-2012 tree of *gold_conll files; with --skeletons, the LDC's OntoNotes 5.0 release.",
        ),
    ],
    skeletons: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The shared task's tree of *gold_skel files, to fill with words."),
    ] = None,
) -> None:
    """Prepare your own copy of OntoNotes (CoNLL-2012).

    Afterwards ontonotes:train, ontonotes:dev and ontonotes:test name its English gold splits. Your files are
    not changed.
    """
    from gapcoref.data_prep.corpora.ontonotes import prepare_ontonotes

    for split, count in prepare_ontonotes(folder, skeletons=skeletons).items():
        options.show(f"ontonotes:{split}\t{counted(count, 'document')}")


def info() -> None:
    """Show what is kept on disk, and where.

    GAPCOREF_HOME moves the corpora, the features and the int8 encoders. HF_HOME moves the downloaded ones.
    """
    from gapcoref.store.disk_use import disk_use_text

    options.show(disk_use_text())


def clear(
    corpora: Annotated[
        bool, typer.Option("--corpora", help="Delete the downloaded corpora as well.")
    ] = False,
) -> None:
    """Delete the encoders' cached output and their int8 forms, which are made again when needed.

    Your prepared OntoNotes and Hugging Face's cache are never deleted.
    """
    from gapcoref.store.disk_use import clear_cache, size_text

    options.show(f"Freed {size_text(clear_cache(corpora=corpora))}.")


def export(
    name: Annotated[str, typer.Argument(metavar="M", help="A shipped model's name, or a model folder.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
) -> None:
    """Copy a model with its encoder, for a machine that has no network.

    Prints the folder. There, pass it as --model or to gapcoref.load; it may be read-only.
    """
    from gapcoref.store.models import export_model

    export_model(name, folder)
    options.show(str(folder))
