"""`bias`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from gapcoref.cli import options
from gapcoref.cli.options import Spans
from gapcoref.data_prep.formats.jsonlines import json_text

Key = Annotated[
    str | None,
    typer.Argument(
        metavar="KEY",
        help="A GAP-style file, a name (gap:validation, winobias, winogender) or an exported folder. "
        "[default: GAP's test set, WinoBias and Winogender]",
    ),
]
Responses = Annotated[
    list[str] | None,
    typer.Argument(metavar="RESPONSE", help="One system's answer files. Without them a model answers."),
]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="M", help="A shipped model or a model folder. [default: base]"),
]
Sets = Annotated[
    str | None,
    typer.Option("--sets", metavar="A,B", help="Only some of gap, swap, winobias and winogender."),
]
Export = Annotated[
    Path | None,
    typer.Option("--export", metavar="DIR", help="Write the sets for another system to answer, and stop."),
]


def bias(
    key: Key = None,
    responses: Responses = None,
    model: Model = None,
    spans: Spans = None,
    sets: Sets = None,
    export: Export = None,
    as_json: options.AsJson = False,
) -> None:
    """Audit a model, or any system's answers, for gender bias."""
    from gapcoref.data_prep.errors import InputError
    from gapcoref.evaluating import bias as bias_audit

    if (responses or export) and (model or spans):
        raise InputError(
            "--model and --spans choose how a model answers; drop them, or the answer files and --export"
        )
    if responses and export:
        raise InputError("--export writes the sets to be answered; audit the answers in a second command")
    wanted = bias_audit.parse_sets(sets)
    rows = bias_audit.gather(key, wanted)
    if export:
        written = dict(zip(rows, map(str, bias_audit.export(rows, export, key=key)), strict=True))
        typer.echo(json_text(written) if as_json else "\n".join(written.values()))
        return
    system = {}
    if responses:
        rows, answers = bias_audit.file_answers(rows, responses, strict=bool(wanted))
    else:
        setting: Literal["given", "detected"] = "detected" if spans == "detected" else "given"
        system = {"model": model or "base", "spans": setting}
        answers = bias_audit.model_answers(rows, system["model"], spans=setting)
    audits = bias_audit.audit(rows, answers)
    if as_json:
        typer.echo(json_text(system | {audit.name: audit.to_json() for audit in audits}))
    else:
        heading = [f"Model {system['model']}, spans {system['spans']}"] if system else []
        typer.echo("\n\n".join([*heading, *(str(audit.table()) for audit in audits)]))
