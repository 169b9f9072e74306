"""The `gapcoref` command: each command imports its heavy parts only when it runs."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gapcoref import __version__
from gapcoref.cli import bias, files, prediction, resolve, scoring, training
from gapcoref.data_prep.errors import GapcorefError, GapcorefWarning
from gapcoref.data_prep.progress import log


class _BesideProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(record.getMessage(), file=sys.stderr)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    log.warning("warning: %s", message)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"gapcoref {__version__}")
        raise typer.Exit


def _options(
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress, only warnings.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Coreference resolution for English: resolve text, train, fine-tune on GAP, score, inspect errors."""
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def build_app() -> typer.Typer:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_options)
    for command in (
        *(resolve.resolve, training.run, training.train, training.finetune),
        *(prediction.predict, prediction.evaluate, scoring.score, scoring.errors, scoring.compare),
        *(bias.bias, files.convert),
    ):
        app.command()(command)
    for name, summary, commands in files.GROUPS:
        group = typer.Typer(no_args_is_help=True, help=summary)
        for command in commands:
            group.command()(command)
        app.add_typer(group, name=name)
    return app


def _about_file(error: Any) -> str:
    return f"{error.filename}: {error.strerror.lower()}"


def run_as_command(command: Callable[[], object]) -> None:
    """Runs `command` with warnings and errors shown as one line each on standard error."""
    log.handlers, log.propagate = [_BesideProgressBars()], False
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        warnings.simplefilter("always", GapcorefWarning)
        try:
            command()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)
        except (GapcorefError, OSError) as error:
            names_a_file = isinstance(error, OSError) and error.filename and error.strerror
            typer.echo(f"error: {_about_file(error) if names_a_file else error}", err=True)
            sys.exit(2)


def main(arguments: list[str] | None = None) -> None:
    run_as_command(lambda: build_app()(arguments, prog_name="gapcoref"))
