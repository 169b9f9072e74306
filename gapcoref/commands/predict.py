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
    from data_prep.errors import InputError, warn
    from data_prep.progress import log
    from gap_head.ensemble.settings import RULES
    from gapcoref.manifest import system_of
    from gapcoref.prediction_inputs import read_request, require_answerable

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

    from gapcoref import prediction
    from gapcoref.any_model import load_any_model

    response: Any = prediction.predict(
        load_any_model(model),
        request.records,
        spans=request.spans,
        scheme=request.scheme,
        cache_as=request.cache_as,
    ).response
    (writing.write_answers if request.is_gap else writing.write_documents)(out, response)
    log.info("Wrote %s %s to %s", f"{len(response):,}", "answers" if request.is_gap else "documents", out)


def register(app: typer.Typer) -> None:
    app.command()(predict)
