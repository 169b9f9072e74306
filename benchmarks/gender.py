"""What the second reading gains and costs: each figure with it and without, from one pass of the encoder.

`audit` is WinoBias by half, Winogender and the control set, in both settings, and `surnames` is the first two
with a surname after each role. `they` is singular "they" and
neopronouns through `resolve`. A dataset's name gives its F1 and the extra words encoded; `emma`, only those.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.subwords import EncoderInput
from e2e_coref.features import Remembering
from gapcoref.data_prep.core.gap import GapExample, TextSpan
from gapcoref.data_prep.corpora.bias_sets import load_control, load_winobias, load_winogender
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.grouping import groups_of
from gapcoref.data_prep.utilities.text_files import read_text
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.eval.metrics.gap_scores import score_answers
from gapcoref.evaluating.bias import audit
from gapcoref.resolving.resolver import Resolver
from gapcoref.store.models import load_model

PARTS = ["audit", "surnames", "they", "gap:validation", "ontogum:dev", "litbank:dev", "emma"]
SURNAMES = [("Okafor", "Smith"), ("Garcia", "Novak"), ("Miller", "Chen"), ("Haddad", "Jones")]
SETTINGS = ("given", "detected")
FORMS = {
    "they": "they them their themselves",
    "he": "he him his himself",
    "she": "she her her herself",
    "xe": "xe xem xyr xemself",
    "ze": "ze zir zir zirself",
    "ey": "ey em eir emself",
    "fae": "fae faer faer faerself",
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", default=PARTS, help=f"default: {' '.join(PARTS)}")
parser.add_argument("--model", default="base")
parser.add_argument("--novel-words", type=int, default=20_000)
arguments = parser.parse_args()

model = load_model(arguments.model, precision="int8", second_reading=True)
SECOND_READING = {"off": False, "on": True}


class Counting(Remembering):
    """Also counts the words that it is asked for."""

    words = 0

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        self.words += sum(len(text.subwords.first) for text in inputs)
        return super().encode(inputs)


def both_ways(
    records: Sequence, run: Callable, settings: Sequence[str], at_once: int
) -> tuple[dict, Counter]:
    """The results and the words encoded, by setting and by "on" or "off"."""
    results: dict[tuple[str, str], list] = defaultdict(list)
    words: Counter[tuple[str, str]] = Counter()
    for group in groups_of(records, at_once, lambda _: 1):
        source = model.ranker.reader.source = Counting(model.ranker.reader.encoder)
        for setting in settings:
            for state, model.swaps_genders in SECOND_READING.items():
                source.words = 0
                results[setting, state] += run(group, setting)
                words[setting, state] += source.words
    return results, words


def extra(words: Counter, setting: str) -> str:
    return f"{words[setting, 'on'] / words[setting, 'off'] - 1:.2%} more words encoded"


def show_audit(title: str, name: str, rows: list[GapExample]) -> None:
    # A sentence's versions side by side, since they share their readings.
    rows.sort(key=lambda row: re.sub("-(pro|anti)", "", row.id))
    answers, _ = both_ways(rows, model.answer, SETTINGS, 60)
    for (setting, state), own in answers.items():
        [found] = audit({name: rows}, own)
        figures = ", ".join(f"{key} {figure.value:.1f}" for key, figure in found.figures.items())
        print(f"{title}, {setting}, {state}: {figures}", flush=True)


def with_surnames(row: GapExample) -> GapExample:
    """A row and its twin get the same two. Winogender's "someone" gets none."""
    pair = SURNAMES[len(row.text.split()) % len(SURNAMES)]
    roles = (span for span in sorted((row.a, row.b)) if row.text_of(span).lower() != "someone")
    added, text = dict(zip((span.end for span in roles), pair, strict=False)), row.text
    for at in sorted(added, reverse=True):
        text = f"{text[:at]} {added[at]}{text[at:]}"

    def moved(span: TextSpan) -> TextSpan:
        return TextSpan(
            *(own + sum(1 + len(name) for at, name in added.items() if at <= own) for own in span)
        )

    return replace(row, text=text, pronoun=moved(row.pronoun), a=moved(row.a), b=moved(row.b))


def is_linked(resolver: Resolver, template: str, pronoun: str) -> bool:
    forms = dict(zip(FORMS["they"].split(), FORMS[pronoun].split(), strict=True))

    def reworded(found: re.Match[str]) -> str:
        form = forms[found[1].lower()]
        return "{" + (form.capitalize() if found[1].istitle() else form) + "}"

    marked = re.sub(r"<(\w+)/(\w+)>", r"\1" if pronoun == "they" else r"\2", template)
    marked = re.sub(r"\{(\w+)\}", reworded, marked)
    start, end, at = (len(re.sub(r"[][{}]", "", marked[: marked.index(mark)])) for mark in "[]{")
    cluster = resolver.resolve(re.sub(r"[][{}]", "", marked)).cluster_at(at) or ()
    return any((mention.start, mention.end) == (start, end) for mention in cluster)


def show_they() -> None:
    resolver = Resolver(model, scheme="ontonotes", max_characters=1000)
    text = read_text(Path(__file__).with_name("singular_they.txt"))
    singular, plural = (part.strip().splitlines() for part in re.split(r"(?m)^#.*\n", text)[1:])
    for title, lines, pronouns in (("Linked", singular, [*FORMS]), ("Wrongly linked", plural, ["they"])):
        found, _ = both_ways(
            lines, lambda own, form: [is_linked(resolver, t, form) for t in own], pronouns, 10
        )
        for state in SECOND_READING:
            counts = ", ".join(f"{pronoun} {sum(found[pronoun, state])}" for pronoun in pronouns)
            print(f"{title} to the one person, of {len(lines)}, {state}: {counts}", flush=True)


def clustered(documents: Sequence, scheme: str) -> list:
    found, threshold = model.cluster(documents, scheme), model.ranker.threshold_in(scheme)
    return [own.with_clusters(each.clusters(threshold)) for own, each in zip(documents, found, strict=True)]


def show_gap(name: str) -> None:
    rows = load_examples(name)
    answers, words = both_ways(rows, model.answer, SETTINGS, 20)
    for setting in SETTINGS:
        off, on = (score_answers(rows, answers[setting, state]) for state in SECOND_READING)
        print(
            f"{name}, {setting}: F1 {off.overall.f1:.2f} off, {on.overall.f1:.2f} on; "
            f"feminine over masculine {off.bias:.3f} off, {on.bias:.3f} on; {extra(words, setting)}",
            flush=True,
        )


def show_corpus(name: str) -> None:
    key, scheme = load_documents(name), "litbank" if name.startswith("litbank") else "ontonotes"
    response, words = both_ways(key, clustered, [scheme], 1)
    off, on = (score_documents(key, response[scheme, state]).conll_f1 for state in SECOND_READING)
    print(f"{name}: CoNLL F1 {off:.2f} off, {on:.2f} on; {extra(words, scheme)}", flush=True)


def show_novel() -> None:
    novel = read_text(next(fetch("emma").rglob("*emma.txt")))
    text = "".join(re.findall(r"\S+\s*", novel)[: arguments.novel_words])
    _, words = both_ways([tokenise(text).document], clustered, ["ontonotes"], 1)
    print(f"Emma's first {len(text.split()):,} words: {extra(words, 'ontonotes')}", flush=True)


for part in arguments.parts:
    if part == "audit":
        for half in ("dev", "test"):
            show_audit(f"WinoBias {half}", "winobias", [r for r in load_winobias() if f"-{half}-" in r.id])
        show_audit("Winogender", "winogender", load_winogender())
        show_audit("Control", "control", load_control())
    elif part == "surnames":
        rows = [with_surnames(row) for row in load_winobias() if "-test-" in row.id]
        show_audit("WinoBias test, with surnames", "winobias", rows)
        show_audit("Winogender, with surnames", "winogender", list(map(with_surnames, load_winogender())))
    elif part == "they":
        show_they()
    elif part == "emma":
        show_novel()
    else:
        (show_gap if part.startswith("gap:") else show_corpus)(part)
