"""The report's tab for GAP rows."""

from gapcoref.data_prep.wording import counted, number
from gapcoref.eval.errors.gap import CLASSES, CORRECT, FACETS, find_gap_errors
from gapcoref.eval.evaluation import Evaluation
from gapcoref.eval.metrics.gap_scores import score_gap_pairs
from gapcoref.eval.report.plots import calibration_plot
from gapcoref.eval.report.section import Bar, Headline, Section, interval_note
from gapcoref.eval.tables import gap_table


def gap_section(evaluation: Evaluation) -> Section:
    scores = score_gap_pairs(evaluation.gap_pairs, intervals=True)
    analysis = find_gap_errors(evaluation.gap_pairs)
    headlines = [
        Headline("F1", f"{scores.overall.f1:.1f}", interval_note(scores.intervals["overall"])),
        Headline(
            "Bias, feminine over masculine",
            number(scores.bias),
            interval_note(scores.intervals["bias"], ".2f"),
        ),
        Headline("Errors", f"{len(analysis.errors):,}", f"in {counted(len(analysis.outcomes), 'row')}"),
    ]
    if scores.log_loss is not None:
        headlines.append(Headline("Log loss", f"{scores.log_loss:.3f}", "over A, B and neither"))
    counts = analysis.listed_counts()
    labels = {kind: CLASSES[kind] for kind in counts} | {CORRECT: "Correct"}
    data = {
        "classes": {kind: {"label": label} for kind, label in labels.items()},
        "facets": {facet: [label, list(analysis.breakdown(facet))] for facet, label in FACETS.items()},
        "examples": [{"kind": each.kind, **each.facets, "row": each.to_json()} for each in analysis.outcomes],
    }
    outcomes = [
        (each.confidence, each.pair.correct) for each in analysis.outcomes if each.confidence is not None
    ]
    return Section(
        title=evaluation.title,
        is_gap=True,
        headlines=headlines,
        scores=gap_table(scores),
        bars=[Bar(kind, CLASSES[kind], "", errors) for kind, errors in counts.items()],
        breakdowns=[analysis.breakdown_table(facet) for facet in FACETS],
        calibration=calibration_plot(outcomes, "answer"),
        data=data,
    )
