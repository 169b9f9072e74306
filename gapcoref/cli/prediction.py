"""Defines `predict`, `evaluate` and `bias`, the commands in which a model answers a dataset."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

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
    from gapcoref.evaluating.prediction import read_job
    from gapcoref.evaluating.saved_explanations import check_savable, path_beside, save_explanations

    job = read_job(source, model, spans, scheme, mentions, need_clusters=mentions == "given")
    kind: writing.OutputKind = "answers" if job.is_gap else "documents"
    writing.check_output(out, kind)
    writing.check_apart(out, [source])
    if explain:
        check_savable(out)
    if job.is_gap and out.suffix.lower() == ".csv":
        if job.model.is_rule:
            warn("Kaggle's format holds the rule's probabilities and not its picks; for its F1 write a .tsv")
        elif job.spans == "detected":
            raise InputError("--spans detected gives no probabilities for Kaggle's format; write a .tsv", out)

    predicted: Any = job.run(explain=explain)
    (writing.write_answers if job.is_gap else writing.write_documents)(out, predicted.response)
    log.info("Wrote %s %s to %s", f"{len(predicted.response):,}", kind, out)
    if explain:
        save_explanations(out, job.records, predicted.explanations)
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
    from gapcoref.evaluating.inputs import require_fitting
    from gapcoref.evaluating.prediction import read_job
    from gapcoref.store.fingerprints import warn_if_trained_on

    job = read_job(dataset, model, spans, scheme, mentions)
    key: Any = job.records
    if not any(record.labels if job.is_gap else record.clusters for record in key):
        raise InputError("there are no labels to score against; `gapcoref predict` needs none", dataset)
    require_fitting(
        key, drop_singletons=drop_singletons, match=match, per_document=per_document, group_by=group_by
    )
    job = job if job.is_gap or job.scheme else job._replace(scheme=scheme_of(key))
    setting = f"spans {job.spans}" if job.is_gap else f"scheme {job.scheme}"
    setting += ", mentions given" * (mentions == "given")
    setting += f", {match} match" * (match != "exact")
    title = f"{Path(model).name} on {public_name(dataset)}, {setting}"
    log.info("Evaluating %s.", title)
    warn_if_trained_on(job.model.trained_on, key, "their scores say nothing of new text")

    predicted = job.run(explain=html is not None)
    evaluation = replace(predicted, title=title, drop_singletons=drop_singletons, match=match)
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
        written = dict(zip(rows, map(str, bias_audit.export(rows, export)), strict=True))
        options.show(json_text(written) if as_json else "\n".join(written.values()))
        return
    system = {}
    if responses:
        rows, answers = bias_audit.file_answers(rows, responses, strict=bool(wanted))
        audits = bias_audit.audit(rows, answers)
    else:
        model, spans = model or "base", spans or "given"
        system = {"model": model, "spans": spans}
        audits = bias_audit.audit(rows, *bias_audit.model_answers(rows, model, spans=spans))
    if html:
        from gapcoref.eval.report import write_bias_report

        files = listed(Path(response).name for response in responses or ())
        audited = files or f"{Path(system['model']).name}, spans {spans}"
        write_bias_report(html, audits, title=f"Gender bias of {audited}")
        log.info("Wrote the report to %s", html)
    if as_json:
        options.show(json_text(system | {audit.name: audit.to_json() for audit in audits}))
    else:
        heading = [f"Model {model}, spans {spans}"] if system else []
        notes = [textwrap.fill(note, 110) for note in notes_on(audits)]
        options.show("\n\n".join([*heading, *map(str, audits), *notes]))
