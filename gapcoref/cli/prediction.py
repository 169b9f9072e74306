"""`predict` and `evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gapcoref.cli import options


def predict(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="A corpus file or folder, GAP rows, or a dataset.")
    ],
    out: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")],
    model: options.ModelName = "base",
    spans: options.Spans = None,
    scheme: options.Scheme = None,
) -> None:
    """Annotate a corpus, or answer GAP rows.

    Documents are written as .conll, .conllu or .jsonl, keeping the input's other columns. For GAP rows,
    OUT.tsv is GAP's system format and OUT.csv is Kaggle's ID,A,B,NEITHER. Labels in the input are ignored.
    """
    from gap_head.ensemble.settings import RULES
    from gapcoref.data_prep import writing
    from gapcoref.data_prep.errors import InputError, warn
    from gapcoref.data_prep.progress import log
    from gapcoref.evaluating.requests import read_request, require_answerable
    from gapcoref.store.manifest import system_of

    request = read_request(source, spans, scheme)
    writing.check_output(out, "answers" if request.is_gap else "documents")
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise InputError("this is the input, whose labels would be lost; name another file", out)
    require_answerable(model, is_gap=request.is_gap, spans=request.spans)
    if request.is_gap and out.suffix.lower() == ".csv":
        if system_of(model) in RULES:
            warn("Kaggle's format holds the rule's probabilities and not its picks; for its F1 write a .tsv")
        elif request.spans == "detected":
            raise InputError("--spans detected gives no probabilities for Kaggle's format; write a .tsv", out)

    from gapcoref.evaluating import prediction
    from gapcoref.store.any_model import load_any_model

    response: Any = prediction.predict(
        load_any_model(model, cache=bool(request.cache_as)),
        request.records,
        spans=request.spans,
        scheme=request.scheme,
        cache_as=request.cache_as,
    ).response
    (writing.write_answers if request.is_gap else writing.write_documents)(out, response)
    log.info("Wrote %s %s to %s", f"{len(response):,}", "answers" if request.is_gap else "documents", out)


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
    as_json: options.AsJson = False,
    drop_singletons: options.DropSingletons = False,
    per_document: options.PerDocument = False,
    intervals: options.Intervals = False,
    group_by: options.GroupBy = None,
    html: options.Html = None,
) -> None:
    """Predict with a model, then score it.

    Without --scheme, the model answers in the key's: `litbank` if the key marks singletons.
    """
    from pathlib import Path

    from gapcoref.data_prep.corpora import public_name, scheme_of
    from gapcoref.data_prep.progress import log
    from gapcoref.evaluating.requests import read_request, require_answerable, require_labels
    from gapcoref.evaluating.scoring import require_fitting_breakdown, score_output
    from gapcoref.store.fingerprints import warn_if_trained_on

    request = read_request(dataset, spans, scheme)
    require_labels(request.records, dataset)
    key: Any = request.records
    require_fitting_breakdown(key[0], per_document=per_document, group_by=group_by)
    chosen = request.scheme or ("ontonotes" if request.is_gap else scheme_of(key))
    setting = f"spans {request.spans}" if request.is_gap else f"scheme {chosen}"
    title = f"{Path(model).name} on {public_name(dataset)}, {setting}"
    require_answerable(model, is_gap=request.is_gap, spans=request.spans)
    log.info("Evaluating %s.", title)

    from gapcoref.evaluating.prediction import predict
    from gapcoref.store.any_model import load_any_model

    loaded = load_any_model(model, cache=bool(request.cache_as))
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
