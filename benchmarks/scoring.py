"""Times scoring as whole processes, and the report's opening. Run: python benchmarks/scoring.py"""

import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapAnswer
from gapcoref.data_prep.corpora.datasets import load_documents, load_examples
from gapcoref.data_prep.formats.writing import write_answers, write_documents

MENTIONS = 100_000
# A child's peak memory starts from its parent's, so a small process starts the command and measures it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def measure(label: str, *arguments: str | Path) -> None:
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "gapcoref", *map(str, arguments)]
    seconds, peak = map(float, subprocess.check_output(command).split())
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{label:<58}{seconds:6.2f} s{megabytes:7.0f} MB", flush=True)


def disturbed(document: Document, share: float, chance: random.Random) -> Document:
    """With `share` of its mentions moved to an entity chosen at random."""
    clusters = defaultdict(list)
    for entity, cluster in enumerate(document.clusters):
        for span in cluster:
            clusters[chance.randrange(len(document.clusters)) if chance.random() < share else entity].append(
                span
            )
    return document.with_clusters(tuple(tuple(sorted(cluster)) for cluster in clusters.values()))


def long_document(entities: int) -> Document:
    clusters = tuple(
        tuple((word, word) for word in range(first, MENTIONS, entities)) for first in range(entities)
    )
    return Document("long", (tuple("abcdefghijklmnopqrst"),) * (MENTIONS // 20), clusters)


def measure_report(folder: Path, chance: random.Random) -> None:
    answers, page = folder / "answers.csv", folder / "report.html"
    guesses = [
        GapAnswer.from_probabilities(row.id, (chance.random(), chance.random(), chance.random()))
        for row in load_examples("gap:test")
    ]
    write_answers(answers, guesses)
    measure("errors --html, random answers to GAP test", "errors", "gap:test", answers, "--html", page)
    if not (chromium := shutil.which("chromium")):
        print("The report was not opened: chromium is not on PATH.")
        return
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        start = time.perf_counter()
        tab.goto(page.as_uri())
        tab.wait_for_selector(".examples li")
        print(f"{'opening that report':<58}{time.perf_counter() - start:6.2f} s")


def main() -> None:
    chance = random.Random(0)
    measure("--help", "--help")
    litbank = [
        document for split in ("train", "dev", "test") for document in load_documents(f"litbank:{split}")
    ]
    cases = [
        ("all of LitBank, 20% of mentions moved", litbank, 0.2),
        ("100,000 mentions, 30,000 entities, 20% moved", [long_document(30_000)], 0.2),
        ("100,000 mentions, 10,000 entities, all moved", [long_document(10_000)], 1.0),
    ]
    with tempfile.TemporaryDirectory() as folder:
        key, response = Path(folder, "key.conll"), Path(folder, "response.conll")
        for label, documents, share in cases:
            write_documents(key, documents)
            write_documents(response, [disturbed(document, share, chance) for document in documents])
            measure(f"score, {label}", "score", key, response)
        measure_report(Path(folder), chance)


if __name__ == "__main__":
    main()
