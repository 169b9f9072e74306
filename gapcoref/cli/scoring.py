"""Defines the commands `score`, `errors` and `compare`."""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gapcoref.cli import options
from gapcoref.data_prep.formats.jsonlines import json_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.progress import log

if TYPE_CHECKING:
    from gapcoref.eval.evaluation import Evaluation


def score(
    key: options.Key,
    response: options.Response,
    as_json: options.AsJson = False,
    drop_singletons: options.DropSingletons = False,
    match: options.MatchOption = "exact",
    per_document: options.PerDocument = False,
    intervals: options.Intervals = False,
    group_by: options.GroupBy = None,
    html: options.Html = None,
) -> None:
    """Score any system's clusters or GAP answers.

    The kind of each file is detected. Scores are percentages.
    """
    evaluation = _evaluation(key, response, html, drop_singletons=drop_singletons, match=match)
    show_scores(
        evaluation, html, as_json=as_json, per_document=per_document, intervals=intervals, group_by=group_by
    )


def show_scores(evaluation: "Evaluation", html: Path | None, *, as_json: bool, **breakdown: Any) -> None:
    from gapcoref.eval.tables import scores_text
    from gapcoref.evaluating.scoring import scores_of

    scores = scores_of(evaluation, **breakdown)
    _write_report(html, evaluation)
    options.show(json_text(scores.to_json()) if as_json else scores_text(scores))


def _evaluation(
    key: str, response: str, html: Path | None, *, drop_singletons: bool, match: options.MatchOption
) -> "Evaluation":
    from gapcoref.evaluating.inputs import load_evaluation

    title = f"{Path(response).name} against {Path(key).name}" + f", {match} match" * (match != "exact")
    return load_evaluation(
        key, response, title=title, drop_singletons=drop_singletons, match=match, explain=bool(html)
    )


def _write_report(path: Path | None, evaluation: "Evaluation") -> None:
    if path:
        from gapcoref.eval.report import write_report

        write_report(path, [evaluation], title=evaluation.title)
        log.info("Wrote the report to %s", path)


def errors(
    key: options.Key,
    response: options.Response,
    html: options.Html = None,
    as_json: options.AsJson = False,
    classes: Annotated[
        list[str] | None,
        typer.Option(
            "--class", metavar="CLASS", help="Only this class, such as divided_entity or wrong_name."
        ),
    ] = None,
    genders: Annotated[
        list[str] | None,
        typer.Option("--gender", metavar="GENDER", help="Only masculine, feminine or other GAP rows."),
    ] = None,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="Only this document, or this GAP row, right or wrong."),
    ] = None,
    limit: options.Limit = None,
    drop_singletons: options.DropSingletons = False,
    match: options.MatchOption = "exact",
) -> None:
    """Classify any system's errors, and show examples.

    --class, --gender and --id choose the examples, and can be repeated. Counts and the report always
    cover the whole key.
    """
    from gapcoref.evaluating.error_listing import errors_output

    evaluation = _evaluation(key, response, html, drop_singletons=drop_singletons, match=match)
    limit = options.example_limit(limit, as_json=as_json)
    output = errors_output(
        evaluation, classes=classes or (), genders=genders or (), ids=ids or (), limit=limit, as_json=as_json
    )
    _write_report(html, evaluation)
    options.show(output)


def _named(responses: list[str]) -> dict[str, str]:
    """Names each system as the user did, or by its file's stem, or by its path where stems clash."""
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
    responses: Annotated[
        list[str],
        typer.Argument(metavar="RESPONSE", help="Two or more systems' output, each as FILE or NAME=FILE."),
    ],
    as_json: options.AsJson = False,
    limit: options.Limit = None,
    drop_singletons: options.DropSingletons = False,
    match: options.MatchOption = "exact",
    html: options.Html = None,
) -> None:
    """Set two or more systems side by side.

    Tests their differences with a paired bootstrap, and shows the examples that each alone gets right.
    """
    from gapcoref.eval import comparison
    from gapcoref.evaluating.inputs import load_evaluation, load_key

    if len(responses) < 2:
        raise InputError("compare needs two or more responses; for one, use `gapcoref score`")
    gold = load_key(key)
    systems = []
    for name, path in _named(responses).items():
        with warnings.catch_warnings(record=True) as caught:
            systems.append(
                load_evaluation(
                    gold, path, title=name, drop_singletons=drop_singletons, match=match, explain=bool(html)
                )
            )
        for warning in caught:
            warn(f"{name}: {warning.message}")
    if len(gold) == 1:
        warn("the bootstrap resamples documents or rows, and the key has only one")
    result = comparison.compare(systems)
    if html:
        from gapcoref.eval.report import write_comparison_report

        write_comparison_report(
            html, result, systems, title=f"{listed(result.scores)} against {Path(key).name}"
        )
        log.info("Wrote the report to %s", html)
    limit = options.example_limit(limit, as_json=as_json)
    options.show(
        json_text(result.to_json(limit)) if as_json else comparison.comparison_text(result, limit=limit)
    )
