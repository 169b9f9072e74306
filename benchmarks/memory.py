"""Resident memory over many calls with texts of varied length. It reads /proc, so it needs Linux."""

import argparse
import os
import random
import time
from pathlib import Path

import gapcoref
from gapcoref.data_prep.corpora.download import fetch
from gapcoref.data_prep.utilities.text_files import read_text

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="base")
parser.add_argument("--calls", type=int, default=10_000)
parser.add_argument("--longest", type=int, default=400, help="words; most texts are far shorter")
arguments = parser.parse_args()

words = read_text(next(fetch("emma").rglob("*emma.txt"))).split()
resolver, chance, started = gapcoref.load(arguments.model), random.Random(1), time.perf_counter()
for call in range(1, arguments.calls + 1):
    longest = arguments.longest if call % 50 == 0 else 20
    first = chance.randrange(len(words) - longest)
    resolver.resolve(" ".join(words[first : first + chance.randint(2, longest)]))
    if call % max(1, arguments.calls // 10) == 0:
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        print(
            f"{call:>6,} calls: {resident / 1e6:5.0f} MB, {time.perf_counter() - started:5.0f} s", flush=True
        )
