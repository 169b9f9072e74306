"""Builds the `gapcoref` command. Each subcommand imports its heavy parts only when it runs."""

import errno
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gapcoref import __version__
from gapcoref.cli import files, options, prediction, resolve, scoring, serve, training
from gapcoref.data_prep.utilities.atomic import reporting_full_disk
from gapcoref.data_prep.utilities.errors import GapcorefError, GapcorefWarning
from gapcoref.data_prep.utilities.messages import escaped
from gapcoref.data_prep.utilities.progress import log


class _BesideProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(escaped(record.getMessage()), file=sys.stderr)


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


def app_of(*commands: Callable[..., None], **settings: Any) -> typer.Typer:
    """Builds a Typer app, and gives the settings to each of its commands."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for command in commands:
        app.command(**settings)(options.checking_paths(command))
    return app


def build_app() -> typer.Typer:
    app = app_of(
        *(resolve.resolve, serve.serve, training.run, training.train, training.finetune),
        *(prediction.predict, prediction.evaluate, scoring.score, scoring.errors, scoring.compare),
        *(prediction.bias, files.convert),
    )
    app.callback()(_options)
    for name, summary, group in (
        ("data", "Download the open corpora, or prepare OntoNotes.", app_of(files.fetch, files.ontonotes)),
        ("cache", "Show or free the disk space in use.", app_of(files.info, files.clear)),
        ("model", "Export a model for use with no network.", app_of(files.export)),
    ):
        app.add_typer(group, name=name, help=summary)
    return app


class _StandardStream(io.BufferedWriter):
    """Writes all or fails, at once. Under PYTHONUNBUFFERED, Python's own streams overlook a short write."""

    def write(self, data: Any) -> int:
        try:
            with reporting_full_disk("standard output"):
                super().write(data)
                self.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())  # Or it would fail again at exit.
            if self.fileno() == 1:  # The work is worth finishing without its messages.
                raise
        return len(data)


def _dependable(stream: Any) -> Any:
    if stream is None or stream not in (sys.__stdout__, sys.__stderr__):
        return stream
    buffer = _StandardStream(getattr(stream.buffer, "raw", stream.buffer))
    return io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", write_through=True)


def _explanation(error: BaseException) -> str | None:
    """Returns the message for an error, or None for a fault of gapcoref's own, which needs its traceback."""
    if isinstance(error, RuntimeError) and getattr(error.__context__, "errno", None) == errno.ELOOP:
        error = error.__context__ or error  # Before Python 3.13, this is how `Path.resolve` fails.
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror.lower()}"
    if isinstance(error, GapcorefError | OSError):
        return str(error)
    if isinstance(error, ValueError) and "embedded null" in str(error):
        return "a path cannot hold a NUL character"
    if isinstance(error, RuntimeError) and "home directory" in str(error):
        return "a path begins with ~, and there is no such home folder; write the path in full"
    return None


def run_as_command(command: Callable[[], object]) -> None:
    """Runs `command` with warnings and errors shown as one line each on standard error."""
    sys.stdout, sys.stderr = _dependable(sys.stdout), _dependable(sys.stderr)
    log.handlers, log.propagate = [_BesideProgressBars()], False
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        warnings.simplefilter("always", GapcorefWarning)
        try:
            command()
        except (Exception, SystemExit) as error:
            # A reader such as `head` has all that it wants. Typer would exit with 1.
            if isinstance(error.__context__ if isinstance(error, SystemExit) else error, BrokenPipeError):
                sys.exit(0)
            if (explanation := _explanation(error)) is None:
                raise
            typer.echo(f"error: {escaped(explanation)}", err=True)
            sys.exit(2)


def main(arguments: list[str] | None = None) -> None:
    given = resolve.with_chunk_size(sys.argv[1:] if arguments is None else arguments)
    run_as_command(lambda: build_app()(given, prog_name="gapcoref"))
