"""Writes tests/fixtures/release-VERSION with the release that Python imports. Never write one again.

    cd tests && PYTHONPATH=CHECKOUT_OF_THE_RELEASE python -m promises.record [PART ...]

Release 0.1.0 is commit 884d841, and 0.2.0 is 062b492.
"""

import contextlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections import namedtuple
from pathlib import Path
from unittest import mock

import gapcoref
from gapcoref.cli import main

from . import observing as see

Outcome = namedtuple("Outcome", "code out err")
IS_FIRST = gapcoref.__version__ == "0.1.0"
RELEASE = see.FIXTURES / f"release-{gapcoref.__version__}"
ADAPTERS = ("encoder.adapter_layers=[2]", "encoder.adapter_rank=1")
SIDE_HEADS = (
    f'tagger.corpora=[{{train = "{see.FIXTURES / "tagged.conllu"}", dev = "", share = 1, short_texts = 0}}]',
    *("tagger.network.layers=[1]", "tagger.network.size=4", "tagger.network.span_size=4"),
    *("speakers.network.layers=[1]", "speakers.network.word_size=2", "speakers.network.size=4"),
    *(
        "speakers.train=litbank:dev",
        "speakers.dev=",
        "speakers.schedule.epochs=1",
        "tagger.schedule.epochs=2",
    ),
)


def cli(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main(list(map(str, arguments)))
        except SystemExit as stop:
            return Outcome(stop.code or 0, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def stop(*arguments):
    code, _, err = cli(*arguments)
    assert code == 130, err


def pack(name, *folders):
    with zipfile.ZipFile(RELEASE / f"{name}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
        for path in sorted(path for folder in folders for path in Path(folder).rglob("*")):
            if "logs" not in path.parts:  # TensorBoard's files are named after the machine.
                archive.write(path)


def whole_run(out, *overrides):
    """With every part that the release's format has."""
    parts = see.settings(*(() if IS_FIRST else (*ADAPTERS, *SIDE_HEADS)), *overrides)
    see.output_of(cli, "run", "small", "--config", see.CONFIG, "--out", out, *parts)
    return Path(out, "model")


def model():
    shutil.copytree(whole_run("whole"), "model")
    pack("model", "model")
    return {"probabilities": see.gap_probabilities(cli, "model", Path())}


def stopped_training():
    """From 0.2.0 on it starts from `base`, for which a small model with more layers stands in."""
    shipped = contextlib.nullcontext()
    if not IS_FIRST:
        deeper = whole_run("whole", "encoder.depth=3", "encoder.layers=[1, 2]", "encoder.adapter_layers=[3]")
        shutil.copytree(deeper, "models/base")
        shutil.copytree("whole/pretrain/model", "models/base_frozen")  # 0.2.0 looks for it.
        shipped = mock.patch("gapcoref.store.manifest.SHIPPED", Path("models").resolve())
    command = see.training("small" if IS_FIRST else "adapting")
    with shipped:
        with see.stopping_training(3):
            stop(*command)
        pack("stopped-training", "run")
        see.output_of(cli, *command)
    return {"losses": see.losses(Path("run"))}


def stopped_batches():
    """Each is stopped in its second chunk, with the release's own `base`."""
    see.write_batch_input()
    for output in ("out.jsonl", "out.parquet", *(() if IS_FIRST else ("out.csv", "out.html"))):
        with see.stopping_batch():
            stop(*see.batch(output))
    pack("stopped-batches", *Path().glob(".out.*.progress"))


def interface():
    from gapcoref.training.experiments import _read_blocks

    def commands(*parent):
        yield parent
        listed = see.output_of(cli, *parent, "--help").partition("Commands:")[2]
        for name in re.findall(r"^ {2}(\w+)", listed, re.MULTILINE):
            yield from commands(*parent, name)

    reference = (Path(gapcoref.__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    documented, python = set(re.findall(r"`(\w+)", reference)), see.python_interface()
    python["members"] = {
        owner: {name: own for name, own in members.items() if name in documented or name[0] == "_"}
        for owner, members in python["members"].items()
    }
    blocks = _read_blocks(None)
    see.output_of(cli, "run", "demo", "--out", "run")
    return {
        "python": python,
        "flags": {" ".join(command): see.flags(cli, *command) for command in commands()},
        "settings": blocks["defaults"],
        "experiments": {
            name: body.get("system", "ranker")
            for name, body in blocks.items()
            if name not in ("defaults", "from_model", "not_inherited")
        },
        "keys": see.written_keys(cli, Path()),
        "keys of a run": see.keys_of_a_run(Path("run")),
    }


def as_text(value, indent=""):
    """JSON with a line for each small part, so that it reads well."""
    text, inner = json.dumps(value, ensure_ascii=False), indent + " "
    if len(text) <= 160 or not isinstance(value, dict | list):
        return text
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + as_text(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {as_text(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    os.environ["GAPCOREF_PRECISION"] = "float32"
    RELEASE.mkdir(exist_ok=True)
    for part in (model, stopped_training, stopped_batches, *(() if IS_FIRST else (interface,))):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
                see.copy_training_data()
                seen = part()
            if seen:
                file = RELEASE / f"{part.__name__.replace('_', '-')}.json"
                file.write_text(as_text(seen) + "\n", encoding="utf-8")
