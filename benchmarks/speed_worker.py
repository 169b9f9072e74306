"""One system under test, in a process of its own. speed.py starts it, in our environment or the peer's.

It reads one JSON list of texts a line, and answers each with the seconds taken, its peak memory so far,
and the seconds spent in our span ranker.
"""

import json
import os
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

Resolve = Callable[[list[str]], list]
ranking_seconds: list[float] = []


def ours(model: str, precision: Any) -> Resolve:
    import gapcoref

    resolver = gapcoref.load(model, precision=precision)
    ranker: Any = resolver._model.ranker
    score = ranker.score

    def timed_score(items: list) -> list:
        started, scores = time.perf_counter(), score(items)
        ranking_seconds.append(time.perf_counter() - started)
        return scores

    ranker.score = timed_score
    return lambda texts: [result.clusters for result in resolver.resolve_many(texts)]


def peer(folder: str) -> Resolve:
    import spacy
    from fastcoref import FCoref

    # It wants only words of spaCy. A blank pipeline needs no download, and is quicker than its default.
    model = FCoref(folder, device="cpu", nlp=spacy.blank("en"), enable_progress_bar=False)
    return lambda texts: [result.get_clusters(as_strings=False) for result in model.predict(texts)]


def serve(kind: str, *arguments: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a library prints must not pass for an answer.
    resolve = ours(*arguments) if kind == "ours" else peer(*arguments)
    for line in sys.stdin:
        texts = json.loads(line)
        started = time.perf_counter()
        results = resolve(texts)
        seconds = time.perf_counter() - started
        if len(results) != len(texts):
            sys.exit(f"{len(texts)} texts got {len(results)} results")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(json.dumps([seconds, peak, sum(ranking_seconds)]), file=answers, flush=True)
        ranking_seconds.clear()


if __name__ == "__main__":
    serve(*sys.argv[1:])
