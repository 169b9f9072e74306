import typer

from gapcoref import score_options as options


def score(
    key: options.Key,
    response: options.Response,
    as_json: options.AsJson = False,
    drop_singletons: options.DropSingletons = False,
    per_document: options.PerDocument = False,
    intervals: options.Intervals = False,
    group_by: options.GroupBy = None,
    html: options.Html = None,
) -> None:
    """Score any system's clusters or GAP answers.

    The kind of each file is detected. Scores are percentages.
    """
    from gapcoref.scoring import score_output

    output = score_output(
        key,
        response,
        as_json=as_json,
        drop_singletons=drop_singletons,
        per_document=per_document,
        intervals=intervals,
        group_by=group_by,
        html=html,
    )
    typer.echo(output)


def register(app: typer.Typer) -> None:
    app.command()(score)
