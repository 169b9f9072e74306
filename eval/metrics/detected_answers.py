"""Reads another resolver's clusters as answers to GAP rows, by the detected rule."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.gap import GapAnswer, GapExample, TextClusters, TextSpan
from gapcoref.eval.metrics.document_pairs import plain

_LEAST_SHARED_TEXT = 0.9


def answers_from_documents(key: Sequence[GapExample], documents: Sequence[Document]) -> list[GapAnswer]:
    """A document answers the row whose ID is its name."""
    examples = {example.id: example for example in reversed(key)}
    answers = []
    for document in documents:
        id = document.key if document.key in examples else document.name
        if id in examples:
            answers.append(_aligned_answer(examples[id], document.words, document.clusters))
        else:
            answers.append(_stray(id))
    return answers


def answers_from_text_clusters(key: Sequence[GapExample], lines: Sequence[TextClusters]) -> list[GapAnswer]:
    """A line answers the row with its ID or, failing that, the rows with its text."""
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
            answers.append(_answer_from_text(examples[line.id], line))
        elif text in by_text:
            answers += [_answer_from_text(example, line) for example in by_text[text]]
            by_text[text] = []
        else:
            answers.append(_stray(line.id or f"line {number}"))
    return answers


def _stray(id: str) -> GapAnswer:
    """Stands for clusters that match no row, so that pairing warns of them."""
    return GapAnswer(id, (False, False))


def _answer_from_text(example: GapExample, line: TextClusters) -> GapAnswer:
    if line.text == example.text:
        return GapAnswer.from_clusters(example, line.clusters)
    clusters = [[(start, end - 1) for start, end in cluster] for cluster in line.clusters]
    return _aligned_answer(example, line.text, clusters)


def _letters(pieces: Sequence[str]) -> tuple[str, list[int]]:
    """The pieces joined in plain spelling with no spaces, and the piece that each character came from."""
    spelled = ["".join(plain(piece).split()) for piece in pieces]
    return "".join(spelled), [index for index, piece in enumerate(spelled) for _ in piece]


def _aligned_answer(
    example: GapExample, pieces: Sequence[str], clusters: Sequence[Sequence[tuple[int, int]]]
) -> GapAnswer:
    """`pieces` are the response's words or characters, and its mentions are inclusive spans of them."""
    ours, offset_of = _letters(example.text)
    theirs, piece_of = _letters(pieces)
    blocks: Sequence[tuple[int, int, int]] = [(0, 0, len(ours))]
    if ours != theirs:
        blocks = SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks()
    if sum(size for _, _, size in blocks) < _LEAST_SHARED_TEXT * max(len(ours), len(theirs)):
        said = pieces[:60] if isinstance(pieces, str) else " ".join(pieces)[:60]
        raise InputError(
            f"the response's text for {example.id} is not the key's: it begins {said!r}, "
            f"and the key's begins {example.text[:60]!r}"
        )
    offsets: list[list[int]] = [[] for _ in pieces]
    for our_start, their_start, size in blocks:
        for step in range(size):
            offsets[piece_of[their_start + step]].append(offset_of[our_start + step])

    def placed(cluster: Sequence[tuple[int, int]]) -> list[TextSpan]:
        covered = ([at for piece in offsets[first : last + 1] for at in piece] for first, last in cluster)
        return [TextSpan(mention[0], mention[-1] + 1) for mention in covered if mention]

    return GapAnswer.from_clusters(example, map(placed, clusters))
