"""Scores small texts whose links are known, by their kinds.

A line of JSON has a `text`, a `kind`, and `same` or `apart`. The case passes if each list of [start, end] in
`same` lies in one cluster, and no pair in `apart` does. A mention matches a span if they share either end.
"""

import argparse
import json
from collections import defaultdict
from pathlib import Path

import gapcoref

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cases", type=Path, help="a file of JSON lines")
parser.add_argument("--model", default="base")
parser.add_argument("--kind", default="", help="only the kinds that begin with this")
parser.add_argument("--show", action="store_true", help="print the clusters of each case that fails")
arguments = parser.parse_args()


def passes(case: dict, result: gapcoref.Resolution) -> bool:
    def shared(spans: list[list[int]]) -> bool:
        return any(
            all(
                any(mention.start == start or mention.end == end for mention in cluster)
                for start, end in spans
            )
            for cluster in result.clusters
        )

    return all(map(shared, case.get("same", ()))) and not any(map(shared, case.get("apart", ())))


lines = filter(str.strip, arguments.cases.read_text(encoding="utf-8").split("\n"))
cases = [case for case in map(json.loads, lines) if {"same", "apart"} & case.keys()]
cases = [case for case in cases if case.get("kind", "").startswith(arguments.kind)]
results = gapcoref.load(arguments.model).resolve_many(case["text"] for case in cases)
outcomes = defaultdict(list)
for case, result in zip(cases, results, strict=True):
    outcomes[case.get("kind", "")].append(passed := passes(case, result))
    if arguments.show and not passed:
        print(ascii(case["text"]), *map(ascii, result.clusters), sep="\n    ")
for kind, own in sorted(outcomes.items()):
    print(f"{kind:32} {sum(own):3} of {len(own)}")
print(f"{'all':32} {sum(map(sum, outcomes.values())):3} of {len(cases)}")
