"""Reads another resolver's clusters as answers to GAP rows, by the detected rule."""

from collections import defaultdict
from collections.abc import Sequence

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.data_prep.formats.raw_text import TextClusters
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.eval.metrics.alignment import Alignment
from gapcoref.eval.metrics.document_pairs import Answered, pieces_of, spans_of, warn_if_no_mentions


def answers_from_documents(key: Sequence[GapExample], documents: Sequence[Document]) -> list[GapAnswer]:
    """Takes each document as the answer to the row whose ID is its name."""
    warn_if_no_mentions(documents)
    examples = {example.id: example for example in reversed(key)}
    answers = []
    for document in documents:
        id = document.key if document.key in examples else document.name
        answers.append(_answer(examples[id], document) if id in examples else _stray(id))
    return answers


def answers_from_text_clusters(key: Sequence[GapExample], lines: Sequence[TextClusters]) -> list[GapAnswer]:
    """Takes each line as the answer to the row with its ID or, failing that, to the rows with its text."""
    warn_if_no_mentions(lines)
    examples = {example.id: example for example in reversed(key)}
    named = {line.id for line in lines}
    by_text = defaultdict(list)
    for example in examples.values():
        if example.id not in named:
            by_text[example.text.strip()].append(example)
    answers = []
    for number, line in enumerate(lines, 1):
        text = line.text.strip()
        if line.id is not None and line.id in examples:
            answers.append(_answer(examples[line.id], line))
        elif text in by_text:
            answers += [_answer(example, line) for example in by_text[text]]
            by_text[text] = []
        else:
            answers.append(_stray(line.id or f"line {number}"))
    return answers


def _stray(id: str) -> GapAnswer:
    """Stands for clusters that match no row, so that pairing warns of them."""
    return GapAnswer(id, (False, False))


def _answer(example: GapExample, system: Answered) -> GapAnswer:
    if isinstance(system, TextClusters) and system.text == example.text:
        return GapAnswer.from_clusters(example, system.clusters)
    pieces, clusters = pieces_of(system), spans_of(system)
    alignment = Alignment(example.text, pieces)
    if not alignment.agrees:
        said = pieces[:60] if isinstance(pieces, str) else " ".join(pieces)[:60]
        raise InputError(
            f"the response's text for {example.id} is not the key's: it begins {said!r}, "
            f"and the key's begins {example.text[:60]!r}"
        )
    covered = (filter(None, map(alignment.cover, cluster)) for cluster in clusters)
    return GapAnswer.from_clusters(example, ([TextSpan(a, b + 1) for a, b in spans] for spans in covered))
