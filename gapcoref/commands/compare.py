import os
import warnings
from pathlib import Path
from typing import Annotated

import typer

from gapcoref import score_options as options

Responses = Annotated[
    list[str],
    typer.Argument(metavar="RESPONSE", help="Two or more systems' output, each as FILE or NAME=FILE."),
]


def _named(responses: list[str]) -> dict[str, str]:
    """Files by system name: the one given, or the file's stem, or its path where stems clash."""
    given = [
        response.split("=", 1) if "=" in response[1:] and not os.path.lexists(response) else ["", response]
        for response in responses
    ]
    short = [name or Path(path).stem for name, path in given]
    systems: dict[str, str] = {}
    for (name, path), stem in zip(given, short, strict=True):
        chosen = name or (stem if stem and short.count(stem) == 1 else path)
        if chosen in systems and name:
            raise typer.BadParameter(f"two systems are named {name!r}", param_hint="RESPONSE")
        while chosen in systems:
            chosen += "'"
        systems[chosen] = path
    return systems


def compare(
    key: options.Key,
    responses: Responses,
    as_json: options.AsJson = False,
    limit: options.Limit = None,
    drop_singletons: options.DropSingletons = False,
) -> None:
    """Set two or more systems side by side.

    Tests their differences with a paired bootstrap, and shows the examples that each alone gets right.
    """
    from data_prep.errors import InputError, warn
    from eval import comparison
    from eval.comparison_text import comparison_text
    from gapcoref.score_inputs import load_evaluation, load_key

    if len(responses) < 2:
        raise InputError("compare needs two or more responses; for one, use `gapcoref score`")
    gold = load_key(key)
    systems = []
    for name, path in _named(responses).items():
        with warnings.catch_warnings(record=True) as caught:
            systems.append(load_evaluation(gold, path, title=name, drop_singletons=drop_singletons))
        for warning in caught:
            warn(f"{name}: {warning.message}")
    if len(gold) == 1:
        warn("the bootstrap resamples documents or rows, and the key has only one")
    result = comparison.compare(systems)
    limit = options.example_limit(limit, as_json=as_json)
    typer.echo(options.json_text(result.to_json(limit)) if as_json else comparison_text(result, limit=limit))


def register(app: typer.Typer) -> None:
    app.command()(compare)
