"""Defines `predict`, `evaluate` and `bias`, the commands in which a model answers a dataset."""

import textwrap
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gapcoref.cli import options
from gapcoref.cli.scoring import show_scores
from gapcoref.data_prep.formats.jsonlines import json_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import listed
from gapcoref.data_prep.utilities.progress import log


def predict(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="A corpus file or folder, GAP rows, or a dataset.")
    ],
    out: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file to write.")],
    model: options.ModelName = "base",
    spans: options.SpansOption = None,
    scheme: options.Scheme = None,
    mentions: options.MentionsOption = "detected",
    explain: Annotated[
        bool, typer.Option("--explain", help="Save the model's reasons in OUT.why, for `errors --html`.")
    ] = False,
) -> None:
    """Annotate a corpus, or answer GAP rows.

    Documents are written as .conll, .conllu, .jsonl or NAME.brat, keeping the input's other columns. For
    GAP rows, OUT.tsv is GAP's system format and OUT.csv is Kaggle's ID,A,B,NEITHER. The input's labels are
    ignored, except that --mentions given takes its spans.
    """
    from gapcoref.data_prep.formats import writing
    from gapcoref.evaluating.prediction import read_request, require_answerable
    from gapcoref.evaluating.saved_explanations import check_savable, path_beside, save_explanations
    from gapcoref.store.manifest import read_any_manifest

    request = read_request(source, spans, scheme, mentions=mentions, need_clusters=mentions == "given")
    writing.check_output(out, "answers" if request.is_gap else "documents")
    if out.exists() and Path(source).exists() and out.samefile(source):
        raise InputError("this is the input, whose labels would be lost; name another file", out)
    writing.check_apart(out, [source])
    if explain:
        check_savable(out)
    require_answerable(model, is_gap=request.is_gap, spans=request.spans)
    if request.is_gap and out.suffix.lower() == ".csv":
        if read_any_manifest(model).is_rule:
            warn("Kaggle's format holds the rule's probabilities and not its picks; for its F1 write a .tsv")
        elif request.spans == "detected":
            raise InputError("--spans detected gives no probabilities for Kaggle's format; write a .tsv", out)

    from gapcoref.evaluating import prediction
    from gapcoref.store.models import load_any_model

    predicted = prediction.predict(
        load_any_model(model, cache=bool(request.cache_as)),
        request.records,
        spans=request.spans,
        scheme=request.scheme,
        mentions=mentions,
        cache_as=request.cache_as,
        explain=explain,
    )
    response: Any = predicted.response
    (writing.write_answers if request.is_gap else writing.write_documents)(out, response)
    log.info("Wrote %s %s to %s", f"{len(response):,}", "answers" if request.is_gap else "documents", out)
    if explain:
        save_explanations(out, request.records, predicted.explanations)
        log.info("Wrote the model's reasons to %s", path_beside(out))


def evaluate(
    dataset: Annotated[
        str,
        typer.Argument(
            metavar="DATASET", help="A labelled file or folder, or a name: gap:test, ontogum:dev."
        ),
    ],
    model: options.ModelName = "base",
    spans: options.SpansOption = None,
    scheme: options.Scheme = None,
    mentions: options.MentionsOption = "detected",
    as_json: options.AsJson = False,
    drop_singletons: options.DropSingletons = False,
    match: options.MatchOption = "exact",
    per_document: options.PerDocument = False,
    intervals: options.Intervals = False,
    group_by: options.GroupBy = None,
    html: options.Html = None,
) -> None:
    """Predict with a model, then score it.

    Without --scheme, the model answers in the key's: `litbank` if the key marks singletons.
    """
    from gapcoref.data_prep.corpora.datasets import public_name, scheme_of
    from gapcoref.evaluating.inputs import load_evaluation, require_fitting_match
    from gapcoref.evaluating.prediction import read_request, require_answerable, require_labels
    from gapcoref.evaluating.scoring import require_fitting_breakdown
    from gapcoref.store.fingerprints import warn_if_trained_on

    request = read_request(dataset, spans, scheme, mentions=mentions)
    require_labels(request.records, dataset)
    key: Any = request.records
    require_fitting_breakdown(key[0], per_document=per_document, group_by=group_by)
    require_fitting_match(match, is_gap=request.is_gap)
    chosen = request.scheme or ("ontonotes" if request.is_gap else scheme_of(key))
    setting = f"spans {request.spans}" if request.is_gap else f"scheme {chosen}"
    setting += ", mentions given" * (mentions == "given")
    setting += f", {match} match" * (match != "exact")
    title = f"{Path(model).name} on {public_name(dataset)}, {setting}"
    require_answerable(model, is_gap=request.is_gap, spans=request.spans)
    log.info("Evaluating %s.", title)

    from gapcoref.evaluating.prediction import predict
    from gapcoref.store.models import load_any_model

    loaded = load_any_model(model, cache=bool(request.cache_as))
    warn_if_trained_on(loaded.trained_on, key, "their scores say nothing of new text")
    prediction = predict(
        loaded,
        key,
        spans=request.spans,
        scheme=chosen,
        mentions=mentions,
        cache_as=request.cache_as,
        explain=html is not None,
    )
    evaluation = load_evaluation(
        key,
        prediction.response,
        title=title,
        drop_singletons=drop_singletons,
        match=match,
        explanations=prediction.explanations,
    )
    show_scores(
        evaluation, html, as_json=as_json, per_document=per_document, intervals=intervals, group_by=group_by
    )


def bias(
    key: Annotated[
        str | None,
        typer.Argument(
            metavar="KEY",
            help="A GAP-style file, a name (gap:validation, winobias, winogender, control) or an exported "
            "folder. [default: GAP's test set, WinoBias, Winogender and the control set]",
        ),
    ] = None,
    responses: Annotated[
        list[str] | None,
        typer.Argument(metavar="RESPONSE", help="One system's answer files. Without them a model answers."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="A shipped model or a model folder. [default: base]")
    ] = None,
    spans: options.SpansOption = None,
    sets: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Only some of gap, swap, winobias, winogender and control."),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write the sets for another system to answer, and stop."),
    ] = None,
    as_json: options.AsJson = False,
    html: options.Html = None,
) -> None:
    """Audit a model, or any system's answers, for gender bias."""
    from gapcoref.eval.bias.findings import notes_on
    from gapcoref.evaluating import bias as bias_audit

    if (responses or export) and (model or spans):
        raise InputError(
            "--model and --spans choose how a model answers; drop them, or the answer files and --export"
        )
    if (responses or html) and export:
        raise InputError("--export writes the sets to be answered; audit the answers in a second command")
    wanted = bias_audit.parse_sets(sets)
    rows = bias_audit.gather(key, wanted)
    if export:
        written = dict(zip(rows, map(str, bias_audit.export(rows, export, key=key)), strict=True))
        options.show(json_text(written) if as_json else "\n".join(written.values()))
        return
    system = {}
    if responses:
        rows, answers = bias_audit.file_answers(rows, responses, strict=bool(wanted))
        audits = bias_audit.audit(rows, answers)
    else:
        setting: Literal["given", "detected"] = "detected" if spans == "detected" else "given"
        system = {"model": model or "base", "spans": setting}
        audits = bias_audit.audit(rows, *bias_audit.model_answers(rows, system["model"], spans=setting))
    if html:
        from gapcoref.eval.report import write_bias_report

        files = listed(Path(response).name for response in responses or ())
        audited = files or f"{Path(system['model']).name}, spans {system['spans']}"
        write_bias_report(html, audits, title=f"Gender bias of {audited}")
        log.info("Wrote the report to %s", html)
    if as_json:
        options.show(json_text(system | {audit.name: audit.to_json() for audit in audits}))
    else:
        heading = [f"Model {system['model']}, spans {system['spans']}"] if system else []
        notes = [textwrap.fill(note, 110) for note in notes_on(audits)]
        options.show("\n\n".join([*heading, *map(str, audits), *notes]))
