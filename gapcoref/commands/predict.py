from pathlib import Path
from typing import Annotated, Any

import typer

from gapcoref import model_options as options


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
    from data_prep import writing
    from data_prep.errors import InputError
    from data_prep.progress import log
    from gapcoref.manifest import find_model
    from gapcoref.prediction_inputs import read_request

    request = read_request(source, spans, scheme)
    writing.check_output(out, "answers" if request.is_gap else "documents")
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise InputError("this is the input, whose labels would be lost; name another file", out)
    if request.spans == "detected" and request.is_gap and out.suffix.lower() == ".csv":
        raise InputError("--spans detected gives no probabilities for Kaggle's format; write a .tsv", out)
    find_model(model)

    from gapcoref import prediction
    from gapcoref.model_store import load_model

    loaded = load_model(model)
    response: Any = prediction.predict(
        loaded,
        request.records,
        spans=request.spans,
        scheme=request.scheme or loaded.ranker.default_scheme,
        cache_as=request.cache_as,
    ).response
    (writing.write_answers if request.is_gap else writing.write_documents)(out, response)
    log.info("Wrote %s %s to %s", f"{len(response):,}", "answers" if request.is_gap else "documents", out)


def register(app: typer.Typer) -> None:
    app.command()(predict)
