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
from gapcoref.eval.report.sections import Headline, Section, interval_note, menus_of, rounded
from gapcoref.eval.tables import cluster_table

_Explained = Sequence[MentionExplanation]
_CANDIDATES_SHOWN = 6


def cluster_section(evaluation: Evaluation) -> Section:
    pairs, explanations = evaluation.document_pairs, cast(Mapping[str, Explanation], evaluation.explanations)
    explained = [(pair, own.mentions) for pair in pairs if (own := explanations.get(pair.document.key))]
    scores = score_document_pairs(pairs, per_document=True, intervals=len(pairs) > 1)
    analysis = clusters.find_cluster_errors(pairs, drop_singletons=evaluation.drop_singletons)
    size = counted(sum(len(pair.document.words) for pair in pairs), "word")
    note = "singletons dropped" if evaluation.drop_singletons else ""
    headlines = [
        Headline("CoNLL F1", f"{scores.conll_f1:.1f}", interval_note(scores.intervals.get("conll_f1"))),
        Headline("Mention F1", f"{scores.mentions.f1:.1f}", interval_note(scores.intervals.get("mentions"))),
        Headline("Errors", f"{len(analysis.errors):,}", note),
        Headline("Documents", f"{len(pairs):,}", size),
    ]
    if gold := sum(len(pair.entity_in_key) for pair, _ in explained):
        lost = sum(len(pair.entity_in_key.keys() - {own.span for own in kept}) for pair, kept in explained)
        note = f"{lost:,} of {counted(gold, 'gold mention')}"
        headlines.append(Headline("Lost to pruning", f"{lost / gold:.1%}", note))
    place = {pair.document.key: index for index, pair in enumerate(pairs)}
    spell = _speller(pairs)
    taken = {pair.document.key: _links_taken(pair, mentions) for pair, mentions in explained}

    def example(error: clusters.ClusterError) -> dict[str, Any]:
        kind, mention, related = error.fault
        if kind in ("conflated_entities", "extra_mention"):  # The key alone shows only the nearest mention.
            related = taken.get(error.id, {}).get(mention, related)
        spans = spell(mention), related and spell(related)
        return example_of(kind, *spans, error.id, place) | dict(error.facets)

    data = menus_of(analysis) | {
        "order": "in the order of the text",
        "classes": {kind: names._asdict() for kind, names in clusters.CLASSES.items()},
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
        analysis=analysis,
        calibration=calibration_plot([own for each in explained for own in _link_outcomes(*each)], "link"),
        data=data,
        is_explained=bool(explanations),
    )


def _links_taken(pair: DocumentPair, mentions: _Explained) -> dict[Span, Span]:
    """Maps each mention to its antecedent or, if it took none, to the first mention that took it."""
    said = pair.entity_in_response
    links = {
        mention.span: link.antecedent
        for mention in mentions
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
    kind: str, mention: Sequence[int], related: Sequence[int] | None, name: str, place: Mapping[str, int]
) -> dict[str, Any]:
    """`place` holds the index of each document in the page's data, by its name."""
    id = f"{name}:{'-'.join(map(str, mention))}:{kind}"
    return {"id": id, "kind": kind, "document": place[name], "mention": mention, "related": related}


def text_of(document: Document) -> dict[str, Any]:
    spaces = "".join("01"[bool(space)] for space in spaces_after(document))
    return {"name": document.key, "words": document.words, "spaces": spaces}


def _likeliest(mention: MentionExplanation) -> list[Link]:
    """The link that was taken comes first."""
    finite = (link for link in mention.candidates if math.isfinite(link.probability))
    return sorted(finite, key=lambda link: (not link.taken, -link.probability))


def _link_outcomes(pair: DocumentPair, mentions: _Explained) -> Iterator[tuple[float, bool]]:
    """For each link that the model chose: its probability of the entity, and whether the key agrees."""
    said = pair.entity_in_response
    for mention in mentions:
        links = _likeliest(mention)
        if links and (chosen := links[0].antecedent) and chosen in said:
            # The model is trained on the sum over an entity's mentions, so no single link need be likely.
            same = (link for link in links if link.antecedent and said.get(link.antecedent) == said[chosen])
            yield sum(link.probability for link in same), pair.corefer_in_key(mention.span, chosen)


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
