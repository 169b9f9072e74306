"""Prints edits in their sentences, to be read for their grammar. The sample is seeded."""

import argparse
import random
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import gapcoref

AROUND, CHARACTERS_A_FILE, EDITS_A_FILE = 55, 4000, 12

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folders", type=Path, nargs="+", help="of .md and .txt files; each gives as many edits")
parser.add_argument("--edits", type=int, default=100, help="from each folder")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--model", default="base")
arguments = parser.parse_args()
resolver, chance = gapcoref.load(arguments.model), random.Random(arguments.seed)


def lines_of(folder: Path) -> Iterator[str]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix in (".md", ".txt"))
    for path in chance.sample(paths, len(paths)):
        text = path.read_text(encoding="utf-8-sig", errors="replace")[:CHARACTERS_A_FILE]
        for edit in resolver.resolve(text).edits()[:EDITS_A_FILE]:
            before, after = text[max(0, edit.start - AROUND) : edit.start], text[edit.end : edit.end + AROUND]
            yield " ".join(f"{before}⟦{edit.text} → {edit.replacement}⟧{after}".split())


for folder in arguments.folders:
    for number, line in enumerate(islice(lines_of(folder), arguments.edits), 1):
        print(number, line, flush=True)
