"""Scores small texts whose links are known, by their kinds.

A line of JSON has a `text`, a `kind`, and `same` or `apart`. The case passes if each list of [start, end] in
`same` lies in one cluster, and no pair in `apart` does. A mention matches a span if they share either end.
A case with a `quote` at [start, end] passes if a mention of its speaker holds the text `speaker_contains`.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gapcoref

Offsets = Sequence[tuple[int, int]]


def read_cases(path: Path, kind: str = "") -> list[dict[str, Any]]:
    """Those about links or speakers whose kind begins with `kind`."""
    cases = map(json.loads, filter(str.strip, path.read_text(encoding="utf-8").split("\n")))
    return [
        case
        for case in cases
        if {"same", "apart", "quote"} & case.keys() and case.get("kind", "").startswith(kind)
    ]


def passes(case: dict[str, Any], clusters: Sequence[Offsets]) -> bool:
    def shared(spans: Offsets) -> bool:
        return any(
            all(any(own[0] == start or own[1] == end for own in cluster) for start, end in spans)
            for cluster in clusters
        )

    return all(map(shared, case.get("same", ()))) and not any(map(shared, case.get("apart", ())))


def has_its_speaker(case: dict[str, Any], quotes: Sequence[gapcoref.Quote]) -> bool:
    speakers = (own.speaker or () for own in quotes if [own.start, own.end] == case["quote"])
    return any(case["speaker_contains"] in mention.text for speaker in speakers for mention in speaker)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a file of JSON lines")
    parser.add_argument("--model", default="base")
    parser.add_argument("--kind", default="", help="only the kinds that begin with this")
    parser.add_argument("--show", action="store_true", help="print the clusters of each case that fails")
    arguments = parser.parse_args()
    cases = read_cases(arguments.cases, arguments.kind)
    results = gapcoref.load(arguments.model).resolve_many(case["text"] for case in cases)
    outcomes = defaultdict(list)
    for case, result in zip(cases, results, strict=True):
        passed = passes(case, [[(own.start, own.end) for own in cluster] for cluster in result.clusters])
        passed &= "quote" not in case or has_its_speaker(case, result.quotes)
        outcomes[case.get("kind", "")].append(passed)
        if arguments.show and not passed:
            print(ascii(case["text"]), *map(ascii, result.clusters), sep="\n    ")
    for kind, own in sorted(outcomes.items()):
        print(f"{kind:32} {sum(own):3} of {len(own)}")
    print(f"{'all':32} {sum(map(sum, outcomes.values())):3} of {len(cases)}")


if __name__ == "__main__":
    main()
