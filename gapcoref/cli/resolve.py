"""The `resolve` command checks its flags, and hands the work to `gapcoref.batch`."""

import os
import re
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gapcoref.cli import options
from gapcoref.data_prep.text.blocks import TextFormat
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.resolving.limits import CHUNK_WORDS, MAX_CHARACTERS


def resolve(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="The text, in quotes. [default: standard input]"),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--input", "-i", metavar="FILE...", help="Text, JSON lines or Parquet files, or folders."
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out",
            "-o",
            metavar="OUT",
            help="Write here: JSON or text, or .csv, .html, .parquet, .conll, .conllu or NAME.brat.",
        ),
    ] = None,
    model: options.ModelName = "base",
    as_json: Annotated[
        bool | None,
        typer.Option("--json/--no-json", help="One line of JSON a text. [default: unless in a terminal]"),
    ] = None,
    rewrite: Annotated[
        bool, typer.Option("--rewrite", help="Replace the pronouns that their own sentence does not settle.")
    ] = False,
    every: Annotated[
        bool, typer.Option("--every", help="With --rewrite, replace all pronouns, even in quotations.")
    ] = False,
    phrases: Annotated[
        bool, typer.Option("--phrases", help='With --rewrite, also replace "the company" with its name.')
    ] = False,
    speakers: Annotated[
        bool, typer.Option("--speakers", help='With --rewrite or --chunks, replace "I" with who is speaking.')
    ] = False,
    chunks: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="[WORDS]",
            help=f"Cut into passages that can be read alone. [default size: {CHUNK_WORDS}]",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="P",
            help="Make only edits of this confidence, 0 to 1. [default: the model's own]",
        ),
    ] = None,
    characters: Annotated[
        bool, typer.Option("--characters", help="List the people, with their names and how much they say.")
    ] = False,
    quotes: Annotated[
        bool, typer.Option("--quotes", help="List the quotations, with who says each to whom.")
    ] = False,
    scheme: options.Scheme = None,
    mentions: options.MentionsOption = "detected",
    aliases: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Names that are one entity: a line each, as in Emma | Miss Woodhouse."
        ),
    ] = None,
    input_format: Annotated[
        Literal["text", "jsonl", "parquet"] | None,
        typer.Option("--input-format", help="Read the input as this. [default: detected]"),
    ] = None,
    text_format: Annotated[
        TextFormat,
        typer.Option(help="How each text is written. `auto` goes by its suffix and its content."),
    ] = "auto",
    text_field: Annotated[
        str | None, typer.Option(metavar="NAME", help="The field of a JSON record that holds its text.")
    ] = None,
    rejects: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where a batch's bad records go. [default: OUT.rejects.jsonl]"),
    ] = None,
    max_characters: options.MaxCharacters = MAX_CHARACTERS,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard what a stopped batch has done, and begin again.")
    ] = False,
    workers: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Processes for a batch, of one core each. [default: the quickest choice]"
        ),
    ] = None,
    engine: Annotated[
        Literal["local", "ray"],
        typer.Option(help="`ray` starts all the workers that fit, here or on a cluster."),
    ] = "local",
    ray_address: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="The Ray cluster to join, or `auto`. [default: this machine]"),
    ] = None,
) -> None:
    """Find what the words of raw English text refer to.

    Shows clusters in colour in a terminal, and writes JSON to a pipe or a file. With --rewrite, one text
    comes out as plain text. A JSON record holds "text", "turns", "messages" or "sentences"; its other
    fields pass through. In a batch, bad records are set aside, the rest are resolved, and the exit code is
    2. A batch from files to a file resumes where it stopped when you run it again.
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise InputError("--threshold is a number from 0 to 1")
    if engine == "local" and ray_address is not None:
        raise InputError("--ray-address goes with --engine ray")
    given = _given(text or [], inputs or [])

    from e2e_coref.gender_swap.switch import wants_second_reading
    from e2e_coref.precision import asked_precision
    from gapcoref.batch.job import run_job
    from gapcoref.batch.options import JobOptions
    from gapcoref.resolving.aliases import read_aliases
    from gapcoref.store.manifest import read_manifest

    asked = JobOptions(
        model=model,
        scheme=scheme,
        mentions=mentions,
        max_characters=max_characters,
        input_format=input_format,
        text_field=text_field,
        text_format=text_format,
        aliases=read_aliases(aliases) if aliases else (),
        rewrite=rewrite,
        phrases=phrases,
        speakers=speakers,
        chunks=chunks,
        characters=characters,
        quotes=quotes,
        every=every,
        threshold=threshold,
        precision=asked_precision(),
        second_reading=wants_second_reading(),
    )
    asked.refuse_idle(lambda name: f"--{name}")
    read_manifest(model)
    parallel = _engine(workers, ray_address) if workers or engine == "ray" else None
    run_job(
        given,
        out,
        asked,
        rejects_path=rejects,
        as_json=as_json,
        restart=restart,
        engine=parallel,
        also_read=[aliases] if aliases else [],
    )


def with_chunk_size(arguments: list[str]) -> list[str]:
    """Gives `--chunks` its default size unless a number follows it. Typer has no optional values."""
    stop = arguments.index("--") if "--" in arguments else len(arguments)
    return [
        f"--chunks={CHUNK_WORDS}"
        if own == "--chunks"
        and at < stop
        and not re.fullmatch(r"[-+]?\d[\d.,]*", "".join(arguments[at + 1 : at + 2]))
        else own
        for at, own in enumerate(arguments)
    ]


def _engine(workers: int | None, ray_address: str | None) -> Any:
    from gapcoref.batch.ray_cluster import check_cluster, on_cluster
    from gapcoref.batch.workers import in_processes

    if ray_address is None:
        return partial(in_processes, workers)
    check_cluster(ray_address)
    return partial(on_cluster, ray_address, workers)


def _given(arguments: list[str], inputs: list[Path]) -> str | list[Path]:
    if inputs:  # `-i *.txt` leaves all but the first file as arguments.
        for argument in arguments:
            if " " in argument and not os.path.lexists(argument):
                raise InputError("no such file; give either TEXT or -i FILE", argument[:60])
        return [*inputs, *map(Path, arguments)]
    if len(arguments) > 1:
        raise InputError("put the text in quotes, or name files with -i")
    if not arguments and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError('give a text in quotes, files with -i, or standard input: gapcoref resolve "TEXT"')
    if arguments in ([], ["-"]):
        return [Path("-")]
    if os.path.isfile(arguments[0]):  # noqa: PTH113 (a Path would fail on a long text)
        warn(f"reading {arguments[0]!r} as the text itself; to read that file, put -i before it")
    return arguments[0]
