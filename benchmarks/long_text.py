"""Time and memory for a hundredth, a tenth and all of Emma, and whether its people stay themselves."""

import argparse
import resource
import sys
import time
from collections import Counter

import gapcoref
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.utilities.text_files import read_text

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="base")
parser.add_argument("--shares", type=float, nargs="+", default=[0.01, 0.1, 1], help="of the novel")
arguments = parser.parse_args()

novel = read_text(next(fetch("emma").rglob("*emma.txt")))
resolver = gapcoref.load(arguments.model)
resolver.resolve("The first call is not timed.")

for share in sorted(arguments.shares):
    text = novel[: round(share * len(novel))]
    started = time.perf_counter()
    result = resolver.resolve(text)
    seconds, words = time.perf_counter() - started, len(text.split())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{words:>7,} words: {seconds:6.1f} s, {words / seconds:4.0f} words/s, peak {peak / 1e9:.2f} GB")


def clusters_named(name: str) -> list[int]:
    """For each mention of the name, in the order of the text, the number of its cluster."""
    found = ((m.start, n) for n, c in enumerate(result.clusters) for m in c if m.text.split() == name.split())
    return [number for _, number in sorted(found)]


emma = clusters_named("Emma")
print("The first and the last Emma are one entity:", emma[0] == emma[-1])
print(
    "Mr. and Mrs. Weston are two:",
    set(clusters_named("Mr. Weston")).isdisjoint(clusters_named("Mrs. Weston")),
)
for cluster in sorted(result.clusters, key=len, reverse=True)[:12]:
    names = Counter(" ".join(mention.text.split()) for mention in cluster if mention.kind == "name")
    print(f"{len(cluster):>6} mentions:", ", ".join(f"{name} ({n})" for name, n in names.most_common(4)))
