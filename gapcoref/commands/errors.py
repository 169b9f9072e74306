from typing import Annotated

import typer

from gapcoref import score_options as options

Classes = Annotated[
    list[str] | None,
    typer.Option("--class", metavar="CLASS", help="Only this class, such as divided_entity or wrong_name."),
]
Genders = Annotated[
    list[str] | None,
    typer.Option("--gender", metavar="GENDER", help="Only masculine, feminine or other GAP rows."),
]
Ids = Annotated[
    list[str] | None,
    typer.Option("--id", metavar="ID", help="Only this document, or this GAP row, right or wrong."),
]


def errors(
    key: options.Key,
    response: options.Response,
    html: options.Html = None,
    as_json: options.AsJson = False,
    classes: Classes = None,
    genders: Genders = None,
    ids: Ids = None,
    limit: options.Limit = None,
    drop_singletons: options.DropSingletons = False,
) -> None:
    """Classify any system's errors, and show examples.

    --class, --gender and --id choose the examples, and can be repeated. Counts and the report always
    cover the whole key.
    """
    from gapcoref.error_listing import Filters, errors_output
    from gapcoref.score_inputs import load_evaluation
    from gapcoref.scoring import report_title, write_html

    evaluation = load_evaluation(
        key, response, title=report_title(key, response), drop_singletons=drop_singletons
    )
    filters = Filters(classes or (), genders or (), ids or ())
    output = errors_output(
        evaluation, filters, limit=options.example_limit(limit, as_json=as_json), as_json=as_json
    )
    if html:
        write_html(html, evaluation)
    typer.echo(output)


def register(app: typer.Typer) -> None:
    app.command()(errors)
