"""The report's tab for documents with clusters."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, cast

from gapcoref.data_prep.core.documents import Document, Span, spaces_after
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.eval.errors import clusters
from gapcoref.eval.evaluation import Evaluation, Explanation, Link, MentionExplanation
from gapcoref.eval.metrics.cluster_scores import score_document_pairs
from gapcoref.eval.metrics.document_pairs import DocumentPair
from gapcoref.eval.metrics.matching import Unmatched
from gapcoref.eval.report.plots import calibration_plot
from gapcoref.eval.report.sections import Bar, Headline, Section, interval_note, rounded
from gapcoref.eval.tables import cluster_table

_CANDIDATES_SHOWN = 6


def cluster_section(evaluation: Evaluation) -> Section:
    pairs, explanations = evaluation.document_pairs, cast(Mapping[str, Explanation], evaluation.explanations)
    scores = score_document_pairs(pairs, per_document=True, intervals=len(pairs) > 1)
    analysis = clusters.find_cluster_errors(pairs, drop_singletons=evaluation.drop_singletons)
    size = counted(sum(len(pair.document.words) for pair in pairs), "word")
    headlines = [
        Headline("CoNLL F1", f"{scores.conll_f1:.1f}", interval_note(scores.intervals.get("conll_f1"))),
        Headline("Mention F1", f"{scores.mentions.f1:.1f}", interval_note(scores.intervals.get("mentions"))),
        Headline(
            "Errors", f"{len(analysis.errors):,}", "singletons dropped" if evaluation.drop_singletons else ""
        ),
        Headline("Documents", f"{len(pairs):,}", size),
        *_pruning_headline(pairs, explanations),
    ]
    bars = [
        Bar(kind, clusters.CLASSES[kind].label, clusters.CLASSES[kind].meaning, errors, analysis.gains[kind])
        for kind, errors in analysis.counts().items()
    ]
    place = {pair.document.key: index for index, pair in enumerate(pairs)}
    spell = _speller(pairs)
    taken = {pair.document.key: _links_taken(pair, explanations) for pair in pairs}

    def example(error: clusters.ClusterError) -> dict[str, Any]:
        kind, mention, related = error.fault
        if kind in ("conflated_entities", "extra_mention"):  # The key alone shows only the nearest mention.
            related = taken[error.id].get(mention, related)
        spans = spell(mention), related and spell(related)
        return example_of(kind, *spans, error.mentions.document, place) | dict(error.facets)

    data = {
        "menu": ("Class", "All errors"),
        "order": "in the order of the text",
        "classes": {kind: names._asdict() for kind, names in clusters.CLASSES.items()},
        "facets": {
            facet: [label, list(analysis.breakdown(facet))] for facet, label in clusters.FACETS.items()
        },
        "examples": [*map(example, analysis.errors)],
        "documents": [
            _document(pair, scores.documents[pair.document.key].conll_f1, explanations.get(pair.document.key))
            | {"predicted": [[*map(spell, entity)] for entity in pair.response]}
            for pair in pairs
        ],
    }
    return Section(
        title=evaluation.title,
        headlines=headlines,
        scores=cluster_table(scores),
        bars=bars,
        breakdowns={facet: analysis.breakdown_table(facet) for facet in clusters.FACETS},
        calibration=calibration_plot(list(_link_outcomes(pairs, explanations)), "link"),
        data=data,
        is_explained=bool(explanations),
    )


def _links_taken(pair: DocumentPair, explanations: Mapping[str, Explanation]) -> dict[Span, Span]:
    """Maps each mention to its antecedent or, if it took none, to the first mention that took it."""
    said = {span: index for index, entity in enumerate(pair.response) for span in entity}
    links = {
        mention.span: link.antecedent
        for mention in explanations.get(pair.document.key, Explanation(())).mentions
        for link in mention.candidates
        if link.taken and link.antecedent in said and said[link.antecedent] == said.get(mention.span)
    }
    return {antecedent: span for span, antecedent in reversed(links.items())} | links


def _speller(pairs: Sequence[DocumentPair]) -> Callable[[Span], Sequence[int]]:
    """JSON would lose what tells an unmatched mention from others on its words, so it gets a third number."""
    spans = (span for pair in pairs for entity in pair.response for span in entity)
    numbers: dict[Span, int] = {span: n for n, span in enumerate(spans) if isinstance(span, Unmatched)}
    return lambda span: (*span, numbers[span]) if span in numbers else span


def example_of(
    kind: str,
    mention: Sequence[int],
    related: Sequence[int] | None,
    document: Document,
    place: Mapping[str, int],
) -> dict[str, Any]:
    """`place` holds the index of each document in the page's data."""
    return {
        "id": f"{document.key}:{'-'.join(map(str, mention))}:{kind}",
        "kind": kind,
        "document": place[document.key],
        "mention": mention,
        "related": related,
    }


def text_of(document: Document) -> dict[str, Any]:
    spaces = "".join("01"[bool(space)] for space in spaces_after(document))
    return {"name": document.key, "words": document.words, "spaces": spaces}


def _pruning_headline(
    pairs: Sequence[DocumentPair], explanations: Mapping[str, Explanation]
) -> list[Headline]:
    lost: list[bool] = []
    for pair in pairs:
        if explanation := explanations.get(pair.document.key):
            kept = {mention.span for mention in explanation.mentions}
            lost += [span not in kept for entity in pair.key for span in entity]
    if not lost:
        return []
    return [
        Headline(
            "Lost to pruning",
            f"{sum(lost) / len(lost):.1%}",
            f"{sum(lost):,} of {counted(len(lost), 'gold mention')}",
        )
    ]


def _likeliest(mention: MentionExplanation) -> list[Link]:
    """The link that was taken comes first."""
    finite = (link for link in mention.candidates if math.isfinite(link.probability))
    return sorted(finite, key=lambda link: (not link.taken, -link.probability))


def _link_outcomes(
    pairs: Sequence[DocumentPair], explanations: Mapping[str, Explanation]
) -> Iterator[tuple[float, bool]]:
    """For each link that the model chose: its probability of the entity, and whether the key agrees."""
    for pair in pairs:
        gold = {span: index for index, entity in enumerate(pair.key) for span in entity}
        said = {span: index for index, entity in enumerate(pair.response) for span in entity}
        for mention in explanations.get(pair.document.key, Explanation(())).mentions:
            links = _likeliest(mention)
            chosen = links[0].antecedent if links else None
            if chosen is not None and chosen in said:
                # The model is trained on the sum over an entity's mentions, so no single link need be likely.
                mass = sum(
                    p.probability for p in links if p.antecedent and said.get(p.antecedent) == said[chosen]
                )
                yield mass, mention.span in gold and gold[mention.span] == gold.get(chosen)


def _document(pair: DocumentPair, f1: float, explanation: Explanation | None) -> dict[str, Any]:
    document = pair.document
    shown = {span for entity in (*pair.key, *pair.response) for span in entity}
    why = explanation and {
        f"{mention.span[0]},{mention.span[1]}": {
            "links": [
                (link.antecedent, rounded(link.probability), link.taken)
                for link in _likeliest(mention)[:_CANDIDATES_SHOWN]
            ],
            "constraint": mention.constraint,
            "attention": [*map(rounded, mention.head_attention)],
        }
        for mention in explanation.mentions
        if mention.span in shown
    }
    return {
        **text_of(document),
        "f1": round(f1, 1),
        "sentences": [len(sentence) for sentence in document.sentences],
        "gold": pair.key,
        "why": why,
    }
