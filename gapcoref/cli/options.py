"""The commands share these arguments and checks. Every start imports this module, so it stays light."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Annotated, Literal

import typer

from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.messages import escaped


def show(text: str) -> None:
    """Prints a result, which may quote the user's files."""
    typer.echo(escaped(text))


def checking_paths(command: Callable[..., None]) -> Callable[..., None]:
    """Makes a command refuse a path that cannot be read or written, before any long work."""

    @wraps(command)
    def checked(**arguments: object) -> None:
        for value in arguments.values():
            for path in value if isinstance(value, list) else [value]:
                if isinstance(path, Path):
                    _check_path(path)
        command(**arguments)

    return checked


def _check_path(path: Path) -> None:
    if str(path).startswith("~") and len(path.parts) > 1 and not os.path.lexists(path.parts[0]):
        raise InputError(f"there is no folder {path.parts[0]}; write the path in full", path)
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # Fails on a loop of links, and on too long a name.


def _report_path(path: Path | None) -> Path | None:
    """Checks --html before the long work. After a slip, it may name the key or the response."""
    if path is None:
        return None
    from gapcoref.data_prep.formats.writing import check_writable

    _check_path(path)
    check_writable(path)
    if path.is_file() and path.suffix.lower() not in (".html", ".htm"):
        with path.open("rb") as file:
            if file.read(15) not in (b"", b"<!doctype html>"):
                raise InputError("--html would replace this file, which is not a report; name another", path)
    return path


Key = Annotated[
    str,
    typer.Argument(
        metavar="KEY", help="The right answers: a file, a folder or a name such as gap:validation."
    ),
]
Response = Annotated[str, typer.Argument(metavar="RESPONSE", help="A system's output: a file or a folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
DropSingletons = Annotated[
    bool, typer.Option("--drop-singletons", help="Remove entities of one mention from both sides first.")
]
MatchOption = Annotated[
    Literal["exact", "head", "partial"],
    typer.Option("--match", help="When two mentions are the same. CorefUD uses `head`, with no singletons."),
]
PerDocument = Annotated[bool, typer.Option("--per-document", help="Score each document as well.")]
Intervals = Annotated[bool, typer.Option("--intervals", help="Add 95% bootstrap confidence intervals.")]
GroupBy = Annotated[
    str | None,
    typer.Option("--group-by", metavar="COLUMN", help="Score each value of a GAP key's column as well."),
]
Html = Annotated[
    Path | None,
    typer.Option(
        "--html", metavar="FILE", callback=_report_path, help="Write a self-contained HTML report as well."
    ),
]
Limit = Annotated[
    int | None,
    typer.Option(
        "--limit", min=0, metavar="N", help="Examples to show in each list. [default: 5 in text, all in JSON]"
    ),
]


def example_limit(limit: int | None, *, as_json: bool) -> int | None:
    return 5 if limit is None and not as_json else limit


ExperimentName = Annotated[
    str, typer.Argument(metavar="EXPERIMENT", help="An experiment of experiments.conf or of --config.")
]
Config = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="Your own experiments, in HOCON.")
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. May be repeated.")
]
Restart = Annotated[bool, typer.Option("--restart", help="Discard the folder's checkpoints and begin again.")]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="The folder to fill. [default: in runs/]")
]
TrainFile = Annotated[
    str | None, typer.Option("--train", metavar="DATA", help="Train on this file, folder or dataset instead.")
]
DevFile = Annotated[
    str | None, typer.Option("--dev", metavar="DATA", help="Choose the best weights on this file or dataset.")
]
ModelName = Annotated[
    str, typer.Option("--model", metavar="M", help="A shipped model's name, or a model folder.")
]
MaxCharacters = Annotated[int, typer.Option(min=1, metavar="N", help="Refuse a longer text.")]
SpansOption = Annotated[
    Literal["given", "detected"] | None,
    typer.Option(
        "--spans",
        help="For GAP: `given` shows the model A and B; `detected` shows it the text alone. [default: given]",
    ),
]
MentionsOption = Annotated[
    Literal["detected", "given"],
    typer.Option("--mentions", help="`given` clusters exactly the mentions that the input marks."),
]
Scheme = Annotated[
    Literal["ontonotes", "litbank"] | None,
    typer.Option(
        "--scheme",
        help="`ontonotes`: all entities, no singletons. `litbank`: people and places, with singletons.",
    ),
]
