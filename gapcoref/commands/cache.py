from typing import Annotated

import typer


def info() -> None:
    """Show what is kept on disk, and where.

    GAPCOREF_HOME moves the corpora, the features and the int8 encoders. HF_HOME moves the downloaded ones.
    """
    from gapcoref.disk_use import disk_use_text

    typer.echo(disk_use_text())


def clear(
    corpora: Annotated[
        bool, typer.Option("--corpora", help="Delete the downloaded corpora as well.")
    ] = False,
) -> None:
    """Delete the encoders' cached output and their int8 forms, which are made again when needed.

    Your prepared OntoNotes and Hugging Face's cache are never deleted.
    """
    from gapcoref.disk_use import clear_cache, size_text

    typer.echo(f"Freed {size_text(clear_cache(corpora=corpora))}.")


def register(app: typer.Typer) -> None:
    cache = typer.Typer(no_args_is_help=True, help="Show or free the disk space in use.")
    cache.command()(info)
    cache.command()(clear)
    app.add_typer(cache, name="cache")
