from typing import Annotated, Any

import typer

from gapcoref import model_options as options
from gapcoref import score_options


def evaluate(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET", help="A labelled file or folder, or a name: gap:test, ontogum:dev."
        ),
    ],
    model: options.ModelName = "base",
    spans: options.Spans = None,
    scheme: options.Scheme = None,
    as_json: score_options.AsJson = False,
    drop_singletons: score_options.DropSingletons = False,
    per_document: score_options.PerDocument = False,
    intervals: score_options.Intervals = False,
    group_by: score_options.GroupBy = None,
    html: score_options.Html = None,
) -> None:
    """Predict with a model, then score it.

    Without --scheme, the model answers in the key's: `litbank` if the key marks singletons.
    """
    from pathlib import Path

    from data_prep.progress import log
    from gapcoref.fingerprints import warn_if_trained_on
    from gapcoref.prediction_inputs import read_request, require_answerable, require_labels
    from gapcoref.scoring import require_fitting_breakdown, score_output
    from gapcoref.training_data import public_name, scheme_of

    request = read_request(dataset, spans, scheme)
    require_labels(request.records, dataset)
    key: Any = request.records
    require_fitting_breakdown(key[0], per_document=per_document, group_by=group_by)
    chosen = request.scheme or ("ontonotes" if request.is_gap else scheme_of(key))
    setting = f"spans {request.spans}" if request.is_gap else f"scheme {chosen}"
    title = f"{Path(model).name} on {public_name(dataset)}, {setting}"
    require_answerable(model, is_gap=request.is_gap, spans=request.spans)
    log.info("Evaluating %s.", title)

    from gapcoref.any_model import load_any_model
    from gapcoref.prediction import predict

    loaded = load_any_model(model)
    warn_if_trained_on(loaded.trained_on, key, "their scores say nothing of new text")
    prediction = predict(
        loaded, key, spans=request.spans, scheme=chosen, cache_as=request.cache_as, explain=html is not None
    )
    output = score_output(
        key,
        prediction.response,
        as_json=as_json,
        drop_singletons=drop_singletons,
        per_document=per_document,
        intervals=intervals,
        group_by=group_by,
        html=html,
        title=title,
        explanations=prediction.explanations,
    )
    typer.echo(output)


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
