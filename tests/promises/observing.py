"""What a user can see of gapcoref, as JSON. `record.py` ran these on the releases; the tests run them now.

Only the public package and the command line may be used here. `cli` is the fixture of that name.
"""

import contextlib
import dataclasses
import inspect
import json
import re
import shutil
from pathlib import Path
from unittest import mock

import gapcoref

FIXTURES = Path(__file__).parents[1] / "fixtures"
ANSWERS, TINY_MODEL = FIXTURES / "answers", FIXTURES / "model-v1"
KEY, GAP_KEY = ANSWERS / "key.jsonl", ANSWERS / "gap-key.tsv"
CONFIG = FIXTURES / "small.conf"
TEXT = 'Mary met John at the station. "I lost my ticket," she told him.'


def interface():
    """Of the latest release."""
    return json.loads((FIXTURES / "release-0.2.0/interface.json").read_text(encoding="utf-8"))


def output_of(cli, *arguments):
    code, out, err = cli(*arguments)
    assert code == 0, err
    return out


def json_of(cli, *arguments):
    return json.loads(output_of(cli, *arguments, "--json"))


def gap_probabilities(cli, model, folder):
    output_of(cli, "predict", GAP_KEY, "--model", model, "-o", folder / "answers.csv")
    _, *rows = (folder / "answers.csv").read_text().splitlines()
    return [float(share) for row in rows for share in row.split(",")[1:]]


# The interface

# Run from inside ANSWERS.
SCORINGS = [
    "score key.jsonl first.jsonl --per-document --intervals",
    "score key.jsonl second.jsonl --drop-singletons",
    "score gap-key.tsv first.csv --group-by Pronoun --intervals",
    "score gap-key.tsv second.tsv",
    "errors key.jsonl first.jsonl --limit 2",
    "errors gap-key.tsv first.csv --limit 2",
    "compare key.jsonl first.jsonl second.jsonl --limit 2",
    "compare gap-key.tsv first.csv second.tsv --limit 2",
    "bias gap-key.tsv first.csv swapped.csv",
]


def public_objects():
    """One of each kind of thing that the public functions hand out."""
    resolver = gapcoref.load(TINY_MODEL)
    clusters = gapcoref.score(KEY, ANSWERS / "first.jsonl", per_document=True, intervals=True)
    return {
        "Resolver": resolver,
        "Resolution": resolver.resolve(TEXT),
        "Choice": resolver.choose(TEXT, "she", ["Mary", "John"]),
        "ClusterScores": clusters,
        "Score": clusters.muc,
        "GapScores": gapcoref.score(GAP_KEY, ANSWERS / "first.csv"),
    }


def parameters(function):
    return [
        [p.name, p.kind.name, "required" if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
        if p.name != "self"
    ]


def members(thing):
    """Each public attribute, with its parameters if it is a method of ours."""
    kind = thing if isinstance(thing, type) else type(thing)
    fields = [field.name for field in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    protocols = [
        name for name in ("__iter__", "__len__", "__getitem__", "_repr_html_") if hasattr(kind, name)
    ]
    not_ours_to_keep = {*dir(tuple), *dir(Exception), "from_rates"}
    names = {name for name in (*dir(thing), *fields) if name[0] != "_" and name not in not_ours_to_keep}
    return {
        name: parameters(method) if inspect.isfunction(method := getattr(kind, name, None)) else None
        for name in sorted(names)
    } | dict.fromkeys(protocols)


def python_interface():
    named = {name: getattr(gapcoref, name) for name in gapcoref.__all__}
    classes = {name: thing for name, thing in named.items() if isinstance(thing, type)}
    bases = {"tuple": tuple, "Exception": Exception, "ValueError": ValueError, "UserWarning": UserWarning}
    made_by_users = ("Candidate", "Choice", "Cluster", "Edit", "Mention")
    return {
        "functions": {
            name: parameters(thing)
            for name, thing in named.items()
            if name not in classes or name in made_by_users
        },
        "members": {name: members(thing) for name, thing in (classes | public_objects()).items()},
        "bases": {
            name: {base: True for base, other in (bases | classes).items() if issubclass(kind, other)}
            for name, kind in classes.items()
        },
    }


def flags(cli, *command):
    """The flags that the help of a command lists."""
    listed = re.findall(r"^ {2}(-\S.*?)(?: {2}|$)", output_of(cli, *command, "--help"), re.MULTILINE)
    return sorted(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", " ".join(listed)))


def keys_of(value, at=""):
    """The path of every key, through lists."""
    if isinstance(value, list):
        return {path for item in value for path in keys_of(item, at)}
    if isinstance(value, dict):
        return {
            path for key, item in value.items() for path in (f"{at}/{key}", *keys_of(item, f"{at}/{key}"))
        }
    return set()


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def written_keys(cli, folder):
    """Of the JSON that the commands print and write."""
    turns = [{"speaker": "Priya", "text": "I sent Daniel the contract. Did he sign it?"}]
    records = [{"id": 1, "text": TEXT}, {"turns": turns}, {"sentences": [["Rain", "fell"]]}, {"text": 7}]
    (folder / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    resolve = ["resolve", "-i", folder / "in.jsonl", "-o", folder / "out.jsonl", "--model", "fast"]
    assert cli(*resolve, "--rewrite").code == 2
    output_of(cli, "convert", KEY, folder / "converted.jsonl")
    written = {
        "resolve": lines_of(folder / "out.jsonl"),
        "rejects": lines_of(folder / "out.rejects.jsonl"),
        "convert": lines_of(folder / "converted.jsonl"),
        "bias --export": json_of(cli, "bias", GAP_KEY, "--export", folder / "sets"),
    }
    with contextlib.chdir(ANSWERS):
        written |= {command: json_of(cli, *command.split()) for command in SCORINGS}
    return {name: sorted(keys_of(value)) for name, value in written.items()}


def keys_of_a_run(folder):
    """Of a finished `run` on the package's samples."""
    manifest = json.loads((folder / "model/manifest.json").read_text())
    scores = json.loads((folder / "scores.json").read_text())
    return sorted(keys_of({"scores.json": scores, "manifest.json": dict.fromkeys(manifest)}))


# Work that was stopped, and goes on in the working folder


def settings(*overrides):
    return [part for override in overrides for part in ("--set", override)]


def training(experiment, *overrides):
    """The command that trains in `run/`, with a checkpoint after each step."""
    every_step = settings("training.schedule.checkpoint_seconds=0", *overrides)
    return ["train", experiment, "--config", CONFIG, "--out", "run", *every_step]


def batch(output, model="base"):
    rewriting = [] if output.endswith((".csv", ".html")) else ["--rewrite"]
    return ["resolve", "-i", "in.jsonl", "-o", output, "--model", model, *rewriting]


def write_batch_input():
    """Padding makes a chunk of every two records. The second record is bad."""
    records = [{"id": n, "text": TEXT, "pad": "x" * 25_000} for n in range(6)]
    records[1]["text"] = 7
    Path("in.jsonl").write_bytes("\n".join(map(json.dumps, records)).encode())


def stopping_training(steps):
    """Ctrl-C, just after this many checkpoints."""
    from e2e_coref.training import trainer

    save, left = trainer.save_checkpoint, iter(range(steps - 1, -1, -1))

    def saving(*arguments):
        save(*arguments)
        if not next(left):
            raise KeyboardInterrupt

    return mock.patch.object(trainer, "save_checkpoint", saving)


def stopping_batch():
    """Ctrl-C, just after one chunk."""
    resolve_many, calls = gapcoref.Resolver.resolve_many, []

    def resolving(*arguments, **options):
        if calls:
            raise KeyboardInterrupt
        calls.append(arguments)
        return resolve_many(*arguments, **options)

    return mock.patch.object(gapcoref.Resolver, "resolve_many", resolving)


def copy_training_data():
    for file in (KEY, GAP_KEY):
        shutil.copy(file, file.name)


def losses(folder):
    return [point["values"]["loss"] for point in json.loads((folder / "history.json").read_text())]
