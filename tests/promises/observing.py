"""What a user can see of gapcoref, as JSON. `record.py` ran these on release 0.1.0; the tests run them now.

Only the public package and the command line may be used here. `cli` is the fixture of that name.
"""

import dataclasses
import functools
import hashlib
import inspect
import json
import re
from pathlib import Path

import gapcoref

from .texts import FICTION, QUESTIONS, TEXTS, TURNS, long_text

FIXTURES = Path(__file__).parents[1] / "fixtures"
RELEASE = FIXTURES / "release-0.1.0"
TINY_MODEL = FIXTURES / "model-v1"
KEY, GAP_KEY = RELEASE / "key.jsonl", RELEASE / "gap-key.tsv"


def recorded(name):
    return json.loads((RELEASE / f"{name}.json").read_text(encoding="utf-8"))


def differences(old, new, tolerance=1e-9, at=""):
    """Where `new` fails to hold `old`. It may have more keys, and its fractions may be a little off."""
    if isinstance(old, dict) and isinstance(new, dict):
        gone = [f"{at}/{key} is gone" for key in old if key not in new]
        pairs = [(key, old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list | tuple) and len(old) == len(new):
        gone, pairs = [], zip(range(len(old)), old, new, strict=True)
    else:
        is_near = isinstance(old, float) and isinstance(new, int | float) and abs(old - new) <= tolerance
        return [] if is_near or old == new else [f"{at} was {old!r:.500}, is now {new!r:.500}"]
    return gone + [found for key, a, b in pairs for found in differences(a, b, tolerance, f"{at}/{key}")]


@functools.cache
def shared_resolver(model):
    return gapcoref.load(model, precision="float32")


def output_of(cli, *arguments):
    code, out, err = cli(*arguments)
    assert code == 0, err
    return out


def json_of(cli, *arguments):
    return json.loads(output_of(cli, *arguments, "--json"))


# Answers


def answer(result):
    return {
        "clusters": [
            {
                "main": cluster.main.start,
                "mentions": [
                    [m.start, m.end, m.text, m.word_start, m.word_end, m.kind, m.confidence] for m in cluster
                ],
            }
            for cluster in result.clusters
        ],
        "edits": [[edit.start, edit.end, edit.replacement, edit.confidence] for edit in result.edits()],
        "rewritten": result.rewrite(),
        "words": " ".join(result.words),
    }


def answers(resolver):
    return {name: answer(resolver.resolve(text)) for name, text in TEXTS.items()}


def links(resolver, names):
    """Without confidences, which int8 rounds differently on each kind of processor."""
    results = resolver.resolve_many(TEXTS[name] for name in names)
    return {name: [spans(result), result.rewrite()] for name, result in zip(names, results, strict=True)}


def spans(result):
    return [" ".join(f"{m.start}-{m.end}" for m in cluster) for cluster in result.clusters]


def choices(resolver):
    return {name: resolver.choose(*question).to_json() for name, question in QUESTIONS.items()}


def fiction(model):
    return answer(gapcoref.load(model, scheme="litbank", precision="float32").resolve(FICTION))


def one_answer(model):
    resolver = gapcoref.load(model, precision="float32")
    return [answer(resolver.resolve(TEXTS["things"])), resolver.choose(*QUESTIONS["offsets"]).to_json()]


def long_answer(resolver):
    result = resolver.resolve(long_text())
    return {
        "words": len(result.words),
        "main": [cluster.main.text for cluster in result.clusters],
        "clusters": spans(result),
        "rewritten": hashlib.sha256(result.rewrite().encode()).hexdigest(),
    }


def evaluations(cli, model):
    """Needs GAPCOREF_PRECISION=float32. Each call loads the model, so the two models split the three."""
    asked = {"clusters": [KEY], "given": [GAP_KEY], "detected": [GAP_KEY, "--spans", "detected"]}
    names = {"base": ["clusters", "given"], "fast": ["detected"]}[model]
    return {name: json_of(cli, "evaluate", *asked[name], "--model", model) for name in names}


def gap_probabilities(cli, model, folder):
    output_of(cli, "predict", GAP_KEY, "--model", model, "-o", folder / "answers.csv")
    header, *rows = (line.split(",") for line in (folder / "answers.csv").read_text().splitlines())
    return [header, *([name, *map(float, shares)] for name, *shares in rows)]


# Scores of answer files, named from inside RELEASE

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


# The interface


def public_objects():
    """One of each kind of thing that the public functions hand out."""
    resolver = shared_resolver(TINY_MODEL)
    clusters = gapcoref.score(KEY, RELEASE / "first.jsonl", per_document=True, intervals=True)
    return {
        "Resolver": resolver,
        "Resolution": resolver.resolve(TEXTS["plain"]),
        "Choice": resolver.choose(*QUESTIONS["names"]),
        "ClusterScores": clusters,
        "Score": clusters.muc,
        "GapScores": gapcoref.score(GAP_KEY, RELEASE / "first.csv"),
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
    """Of the JSON that no recorded score covers."""
    records = [{"id": 1, "text": TEXTS["plain"]}, {"turns": TURNS}, TEXTS["sentences"], {"text": 7}]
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
    return {name: sorted(keys_of(value)) for name, value in written.items()}


def keys_of_a_run(folder):
    """Of a finished `run` on the package's samples."""
    manifest = json.loads((folder / "model/manifest.json").read_text())
    scores = json.loads((folder / "scores.json").read_text())
    return sorted(keys_of({"scores.json": scores, "manifest.json": dict.fromkeys(manifest)}))


# Work that was stopped, and goes on in the working folder


def settings(*overrides):
    return [part for override in overrides for part in ("--set", override)]


# The release's own experiments.conf fixes every other setting, whatever the defaults become.
SMALL_EXPERIMENT = [
    *("demo", "--config", RELEASE / "experiments.conf"),
    *settings("start_from=", "encoder.depth=1", "encoder.layers=[1]", "gap.funnel.layer=1"),
    *settings("gap.funnel.sizes=[4, 3]", "ranker.static_vectors=[]", "ranker.layer_mix=scalar"),
    *settings(*(f"ranker.{part}_size=3" for part in ("char", "word", "lstm", "span", "ffnn", "feature"))),
    *settings("ranker.char_filters=2", "ranker.char_widths=[3]", "ranker.max_span_width=5"),
    # Without dropout, the steps that are left do not depend on a generator of random numbers.
    *settings(*(f"ranker.{part}_dropout=0" for part in ("word", "lstm", "ffnn"))),
]
TRAIN = [
    *("train", *SMALL_EXPERIMENT, "--train", KEY.name, "--out", "run"),
    *settings("training.schedule.learning_rate=0.02", "training.schedule.evaluate_every=1"),
]
BATCH = ["resolve", "-i", "in.jsonl", "-o", "out.jsonl", "--model", TINY_MODEL, "--rewrite"]


def write_batch_input(folder):
    """Padding makes a chunk of every two records. The second record is bad."""
    records = [{"id": n, "text": f"Mary left gate {n}. She ran.", "pad": "x" * 25_000} for n in range(6)]
    records[1]["text"] = 7
    (folder / "in.jsonl").write_bytes("\n".join(map(json.dumps, records)).encode())


def losses(folder):
    return [
        [point["step"], point["values"]["loss"]]
        for point in json.loads((folder / "history.json").read_text())
    ]
