from pathlib import Path
from typing import Annotated

import typer


def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="ontogum, gum, litbank, gap, gap_weights, winobias, winogender or emma. By default, all.",
        ),
    ] = None,
) -> None:
    """Download the open corpora, and print their folders.

    Other commands download what they need by themselves; this is for working offline later. Every file is
    checked against its checksum. GAPCOREF_DATA_MIRROR names an address or folder to use in place of GitHub.
    """
    from data_prep import corpora, download

    wanted = dict.fromkeys(
        corpus for name in names or download.manifest() for corpus in corpora.needed_by(name)
    )
    for corpus in wanted:
        typer.echo(f"{corpus}\t{download.fetch(corpus)}")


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
    from data_prep.ontonotes import prepare_ontonotes

    for split, count in prepare_ontonotes(folder, skeletons=skeletons).items():
        typer.echo(f"ontonotes:{split}\t{count:,} document{'s' * (count != 1)}")


def register(app: typer.Typer) -> None:
    data = typer.Typer(no_args_is_help=True, help="Download the open corpora, or prepare OntoNotes.")
    data.command()(fetch)
    data.command()(ontonotes)
    app.add_typer(data, name="data")
