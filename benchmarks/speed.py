"""Words a second from raw text to clusters, start-up and peak memory, beside fastcoref's F-coref.

In each round every system starts in a new process, and the systems take turns on each kind of text, so a
machine that slows down slows them all. Run it on an idle machine. It needs Linux or macOS.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import platformdirs
import speed_peer
from speed_loads import encoder_products, product_rates, word_count, workloads

from e2e_coref.encoder.files import encoder_folder
from e2e_coref.precision import PRECISIONS
from e2e_coref.runtime import thread_count
from gapcoref.cli import run_as_command
from gapcoref.store.manifest import find_model, read_manifest

PEER = "F-coref, random weights"
FIRST_TEXT = "Mary told Jane that she had won. Jane thanked her."
WORKER = Path(__file__).resolve().with_name("speed_worker.py")

Figures = dict[tuple[str, str], list[float]]
"""By system and measure, one figure a round."""


class Worker(ExitStack):
    def __init__(self, command: list[object]):
        super().__init__()
        self._noise = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        started, pipe = time.perf_counter(), subprocess.PIPE
        self._process = self.enter_context(
            subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, stderr=self._noise, text=True)
        )
        self.resolve([FIRST_TEXT])
        self.start_up = time.perf_counter() - started

    def resolve(self, texts: list[str]) -> list[float]:
        """The seconds taken, the most bytes resident so far, and the span ranker's seconds."""
        print(json.dumps(texts), file=self._process.stdin, flush=True)
        assert self._process.stdout
        if not (answer := self._process.stdout.readline()):
            self._noise.seek(0)
            sys.exit(f"{self._noise.read()}error: this process ended early: {self._process.args!r}")
        return json.loads(answer)


def commands(arguments: argparse.Namespace) -> dict[str, list[object]]:
    found: dict[str, list[object]] = {}
    for system in arguments.systems:
        model, _, precision = system.rpartition(":")
        if precision not in PRECISIONS:
            model, precision = system, "int8"
        find_model(model)
        found[f"{model}, {precision}"] = [sys.executable, WORKER, "ours", model, precision]
    if not arguments.no_peer:
        encoder = read_manifest("base").fields["settings"]["encoder"]
        roberta = encoder_folder(encoder["name"], encoder["revision"])
        python, folder = speed_peer.set_up(arguments.peer_folder, roberta)
        found[PEER] = [python, WORKER, "peer", folder]
    return found


def run_round(systems: dict[str, list[object]], loads: dict[str, list[str]], figures: Figures) -> None:
    with ExitStack() as stack:
        workers = {name: stack.enter_context(Worker(command)) for name, command in systems.items()}
        for name, worker in workers.items():
            figures[name, "start"].append(worker.start_up)
        for load, texts in loads.items():
            for name, worker in workers.items():
                seconds, peak, _ = worker.resolve(texts)
                figures[name, load].append(word_count(texts) / seconds)
                figures[name, f"peak after {load}"].append(peak / 1e9)


def table(systems: list[str], loads: dict[str, list[str]], figures: Figures) -> str:
    def speed(name: str, load: str) -> str:
        rates, peer = figures[name, load], figures.get((PEER, load))
        cell = f"{median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f})"
        if peer and name != PEER:
            cell += f", {median(own / other for own, other in zip(rates, peer, strict=True)):.2f}×"
        return cell

    *_, before_long, long = loads
    titles = [f"{load} ({word_count(texts):,} words)" for load, texts in loads.items()]
    rows = [["System", *titles, "First answer", "Peak memory", "With the long text"]]
    rows.append(["---"] * len(rows[0]))
    for name in systems:
        peaks = (f"{max(figures[name, f'peak after {load}']):.2f} GB" for load in (before_long, long))
        rows.append([name, *(speed(name, load) for load in loads), f"{median(figures[name, 'start']):.1f} s"])
        rows[-1] += peaks
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def shares_of_the_ceiling(name: str, loads: dict[str, list[str]], figures: Figures) -> str:
    """Second readings, overlaps and all that follows the encoder count as lost time."""
    model, _, precision = name.rpartition(", ")
    ceiling = 1e9 * median(figures["ceiling", precision])
    rates = (
        median(figures[name, load]) * encoder_products(model, texts) / word_count(texts)
        for load, texts in loads.items()
    )
    return ", ".join(f"{rate / ceiling:.0%}" for rate in rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "systems", nargs="*", default=["base:int8", "base:float32"], help="each a MODEL or MODEL:PRECISION"
    )
    parser.add_argument("--words", type=int, default=5500, help="of each kind of text")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--no-peer", action="store_true", help="leave fastcoref out")
    cache = platformdirs.user_cache_path("gapcoref-benchmark")
    parser.add_argument("--peer-folder", type=Path, default=cache / "fastcoref", help="for its environment")
    arguments = parser.parse_args()
    if min(arguments.words, arguments.rounds) < 1:
        parser.error("--words and --rounds are at least 1")

    systems, loads = commands(arguments), workloads(arguments.words)
    for command in systems.values():
        Worker(command).close()  # Untimed: it downloads, converts, and fills the file cache.
    figures: Figures = defaultdict(list)
    for number in range(1, arguments.rounds + 1):
        print(f"Round {number} of {arguments.rounds}", file=sys.stderr)
        run_round(systems, loads, figures)
        for precision, rate in product_rates().items():
            figures["ceiling", precision].append(rate / 1e9)

    print(
        f"Threads: {thread_count()}. Words a second: the median of {arguments.rounds} rounds, and the range."
    )
    print(f"× is the ratio to {PEER}.\n" if PEER in systems else "")
    print(table(list(systems), loads, figures))
    ceilings = ", ".join(f"{median(figures['ceiling', name]):.0f} in {name}" for name in PRECISIONS)
    print(f"\nBare matrix products, in billions of multiply-adds a second: {ceilings}.")
    for name in (name for name in systems if name != PEER):
        print(f"The share of that which {name} reaches: {shares_of_the_ceiling(name, loads, figures)}.")


if __name__ == "__main__":
    run_as_command(main)
