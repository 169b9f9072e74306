"""Writes tests/fixtures/release-0.1.0, in an environment that has that release (commit 884d841) installed:

    cd tests && python -m promises.record [PART ...]

`shipped_models` alone may be recorded by a later version, when a shipped model is replaced on purpose.
"""

import contextlib
import io
import json
import os
import pickle
import random
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections import namedtuple
from pathlib import Path
from unittest import mock

import gapcoref
from gapcoref.cli import main

from . import observing as see
from .observing import GAP_KEY, KEY, RELEASE, TINY_MODEL
from .texts import QUESTIONS, TEXTS

Outcome = namedtuple("Outcome", "code out err")
PACKAGE = Path(gapcoref.__file__).parent
CONFIDENT = 0.9


def cli(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            return Outcome(stop.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def scores():
    """The keys are the package's samples, and the answers are those keys with seeded mistakes."""
    chance = random.Random(1)
    see.output_of(cli, "convert", PACKAGE / "samples/dev.conll", KEY)
    shutil.copy(PACKAGE / "samples/gap-dev.tsv", GAP_KEY)
    for name in ("first", "second"):
        documents = see.lines_of(KEY)
        for document in documents:
            clusters = [[] for _ in range(len(document["clusters"]) + 1)]
            taken = {tuple(span) for cluster in document["clusters"] for span in cluster}
            for number, cluster in enumerate(document["clusters"]):
                for start, end in cluster:
                    fault = chance.random()
                    wider = fault < 0.1 and start and (start - 1, end) not in taken
                    home = chance.choice(clusters) if fault > 0.7 else clusters[number]
                    home += [] if 0.1 < fault < 0.2 else [[start - bool(wider), end]]
            document["clusters"] = [cluster for cluster in clusters if cluster]
        (RELEASE / f"{name}.jsonl").write_text("".join(json.dumps(d) + "\n" for d in documents))
    ids = [line.split("\t")[0] for line in GAP_KEY.read_text().splitlines()[1:]]
    for name, suffix in (("first", ""), ("swapped", "-swapped")):
        shares = [(chance.randint(1, 60) / 100, chance.randint(1, 39) / 100) for _ in ids]
        rows = [f"{row}{suffix},{a},{b},{1 - a - b:.2f}\n" for row, (a, b) in zip(ids, shares, strict=True)]
        (RELEASE / f"{name}.csv").write_text("ID,A,B,NEITHER\n" + "".join(rows))
    labels = ("TRUE\tFALSE", "FALSE\tTRUE", "FALSE\tFALSE")
    (RELEASE / "second.tsv").write_text("".join(f"{row}\t{chance.choice(labels)}\n" for row in ids))
    with contextlib.chdir(RELEASE):
        return {command: see.json_of(cli, *command.split()) for command in see.SCORINGS}


def shipped_models():
    found = {}
    for model in ("base", "fast"):
        resolver, rounded = (gapcoref.load(model, precision=precision) for precision in ("float32", "int8"))
        exact = see.links(resolver, list(TEXTS))
        confident = [
            name
            for name, text in TEXTS.items()
            if all(m.confidence > CONFIDENT for cluster in rounded.resolve(text).clusters for m in cluster)
            and see.links(rounded, [name])[name] == exact[name]
        ]
        found[model] = {
            "answers": see.answers(resolver),
            "choices": see.choices(resolver),
            "int8": {name: exact[name] for name in confident},
            "evaluations": see.evaluations(cli, model),
        }
    found |= {model: see.one_answer(model) for model in ("large", "base_open")}
    return found | {"fiction": see.fiction("base"), "long": see.long_answer(resolver)}


def folders():
    resolver = gapcoref.load(TINY_MODEL)
    return {
        "choices": see.choices(resolver),
        "model-v1": see.gap_probabilities(cli, TINY_MODEL, Path()),
        "ensemble-v1": see.gap_probabilities(cli, see.FIXTURES / "ensemble-v1", Path()),
    }


def interface():
    from gapcoref.checked_settings import flattened
    from gapcoref.experiments import _built_in_text, _read_blocks

    def commands(*parent):
        yield parent
        listed = see.output_of(cli, *parent, "--help").partition("Commands:")[2]
        for name in re.findall(r"^ {2}(\w+)", listed, re.MULTILINE):
            yield from commands(*parent, name)

    (RELEASE / "experiments.conf").write_text(_built_in_text())
    blocks = _read_blocks(None)
    untrained = see.settings(*(f"{stage}.schedule.epochs=0" for stage in ("training", "gap", "gap.ranker")))
    see.output_of(cli, "run", *see.SMALL_EXPERIMENT, *untrained, "--out", "run")

    return {
        "python": see.python_interface(),
        "flags": {" ".join(command): see.flags(cli, *command) for command in commands()},
        "settings": dict(flattened(blocks["defaults"])),
        "experiments": {
            name: body.get("system", "ranker")
            for name, body in blocks.items()
            if name not in ("defaults", "from_model")
        },
        "keys": see.written_keys(cli, Path()),
        "keys of a run": see.keys_of_a_run(Path("run")),
    }


def stopping_after(target, function, calls):
    """Ctrl-C, just after the function's last call."""
    left = iter(range(calls - 1, -1, -1))

    def stopping(*arguments):
        function(*arguments)
        if not next(left):
            raise KeyboardInterrupt

    return mock.patch(target, stopping)


def stopped():
    from e2e_coref.training.checkpoint import save_checkpoint
    from gapcoref.resolving.batches.progress_folder import ProgressFolder

    shutil.copy(KEY, KEY.name)
    with stopping_after("e2e_coref.training.trainer.save_checkpoint", save_checkpoint, 2):
        assert cli(*see.TRAIN, *see.settings("training.schedule.checkpoint_seconds=0")).code == 130
    see.write_batch_input(Path())
    with stopping_after(f"{ProgressFolder.__module__}.ProgressFolder.save", ProgressFolder.save, 1):
        assert cli(*see.BATCH).code == 130
    shutil.rmtree("run/logs")  # TensorBoard's files are named after the machine.
    for name, folder in (("stopped-train", "run"), ("stopped-batch", ".out.jsonl.progress")):
        with zipfile.ZipFile(RELEASE / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
            for path in sorted(Path(folder).rglob("*")):
                archive.write(path)
    see.output_of(cli, *see.TRAIN)
    return {"losses": see.losses(Path("run"))}


def pickles():
    resolver = gapcoref.load()
    plain = resolver.resolve(TEXTS["plain"])
    plain.mention_at(0)  # What this caches is pickled too.
    things = {
        "resolution": plain,
        "turns": resolver.resolve({"id": "call-1", "turns": TEXTS["turns"]}),
        "choice": resolver.choose(*QUESTIONS["names"]),
        "edit": plain.edits()[0],
        "cluster-scores": gapcoref.score(KEY, RELEASE / "first.jsonl", per_document=True, intervals=True),
        "gap-scores": gapcoref.score(GAP_KEY, RELEASE / "first.csv", group_by="gender", intervals=True),
    }
    (RELEASE / "pickles").mkdir(exist_ok=True)
    seen = {}
    for name, thing in things.items():
        path = RELEASE / "pickles" / f"{name}.pickle"
        path.write_bytes(pickle.dumps(thing))
        opener = Path(__file__).with_name("open_pickle.py")
        seen[name] = json.loads(subprocess.check_output([sys.executable, opener, path]))
    return seen


def as_text(value, indent=""):
    """JSON with a line for each small part, so that a change reads well in a diff."""
    text, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(text) <= 160 or not isinstance(value, dict | list):
        return text
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_text(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {as_text(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    os.environ["GAPCOREF_PRECISION"] = "float32"
    for part in (scores, interface, folders, stopped, pickles, shipped_models):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                text = as_text(part())
            (RELEASE / f"{part.__name__}.json").write_text(text + "\n", encoding="utf-8")
