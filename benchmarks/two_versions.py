"""This version beside another, in one run: a first answer, words a second, the ranker's share, and clusters.

Name the Python of an environment in which the other version is installed. Run it on an idle machine.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, chdir
from pathlib import Path
from statistics import median

from speed import FIRST_TEXT, WORKER, Worker
from speed_loads import word_count, workloads


def whole_process(*command: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"this failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def first_answers(pythons: dict[str, str], rounds: int) -> None:
    commands: dict[str, tuple[str, ...]] = {
        name: (python, "-m", "gapcoref", "resolve", FIRST_TEXT) for name, python in pythons.items()
    }
    commands["import tensorflow"] = (sys.executable, "-c", "import tensorflow")
    # The first round fills the caches.
    _, *runs = ({name: whole_process(*each) for name, each in commands.items()} for _ in range(1 + rounds))
    print("| Whole process | Seconds | Times TensorFlow's import | Peak memory |\n|---|---|---|---|")
    for name in commands:
        seconds, peak = map(median, zip(*(run[name] for run in runs), strict=True))
        ratio = median(run[name][0] / run["import tensorflow"][0] for run in runs)
        print(f"| {name} | {seconds:.2f} | {ratio:.2f} | {peak:.2f} GB |")


def speeds(pythons: dict[str, str], model: str, loads: dict[str, list[str]], rounds: int) -> None:
    figures = defaultdict(list)
    with ExitStack() as stack:
        workers = {
            name: stack.enter_context(Worker([python, WORKER, "ours", model, "int8"]))
            for name, python in pythons.items()
        }
        for load, texts in [*loads.items()] * rounds:
            for name, worker in workers.items():
                seconds, _, ranking = worker.resolve(texts)
                figures[name, load].append((word_count(texts) / seconds, ranking / seconds))
    for name in pythons:
        cells = (
            "{:,.0f}, {:.1%}".format(*map(median, zip(*figures[name, load], strict=True))) for load in loads
        )
        print(f"| `{model}`, {name} | {' | '.join(cells)} |", flush=True)


def clusters(python: str, model: str, dataset: str) -> list[set[str]]:
    command = [python, "-m", "gapcoref", "-q", "predict", dataset, "--model", model, "-o", "out.jsonl"]
    subprocess.run(command, check=True, env=os.environ | {"GAPCOREF_PRECISION": "int8"})
    lines = Path("out.jsonl").read_text(encoding="utf-8").splitlines()
    return [set(map(str, json.loads(line)["clusters"])) for line in lines]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", type=os.path.abspath, help="of the other version's environment")
parser.add_argument("--models", nargs="*", default=["base", "fast"])
parser.add_argument(
    "--datasets", nargs="*", default=["ontogum:dev", "litbank:dev"], help="to compare clusters on"
)
parser.add_argument("--words", type=int, default=4500, help="of each kind of text")
parser.add_argument("--rounds", type=int, default=3, help="0 times nothing")
arguments = parser.parse_args()
versions = {"other": arguments.python, "this": sys.executable}

# Elsewhere, or both would import the checkout that this is run from.
with tempfile.TemporaryDirectory() as folder, chdir(folder):
    if arguments.rounds:
        first_answers(versions, 2 * arguments.rounds + 1)
        texts = workloads(arguments.words)
        print(
            f"\n| Words a second, and the ranker's share | {' | '.join(texts)} |\n|---{'|---' * len(texts)}|"
        )
        for model in arguments.models:
            speeds(versions, model, texts, arguments.rounds)
    for model in arguments.models:
        for dataset in arguments.datasets:
            theirs, ours = (clusters(python, model, dataset) for python in versions.values())
            changed = sum(len(other - own) for other, own in zip(theirs, ours, strict=True))
            print(
                f"{model} on {dataset}: {changed} of {sum(map(len, theirs)):,} clusters differ.", flush=True
            )
