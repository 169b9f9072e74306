"""Each program runs in a new process, which has neither TensorFlow nor this one's threads."""

import json
import subprocess
import sys

import pytest

TEXTS = ["Mary lost her keys. She found them.", "Tom met Ann before he left. " * 20, "Rain."]
FORK = """
import multiprocessing, os, pickle, sys, gapcoref

def clusters(text):
    return repr(resolver.resolve(text).clusters)

def in_a_pool():
    with multiprocessing.get_context("fork").Pool(2) as pool:
        return pool.map(clusters, TEXTS)

if __name__ == "__main__":
    resolver = gapcoref.load("fast", precision=sys.argv[1], scheme="litbank")
    unused, expected, used = in_a_pool(), list(map(clusters, TEXTS)), in_a_pool()
    assert unused == expected == used and "Mary" in expected[0]
    for uses_it in (True, False):  # Unlike a pool's, these children free all that they have at exit.
        if not (child := os.fork()):
            sys.exit(uses_it and clusters(TEXTS[0]) != expected[0])
        assert os.waitpid(child, 0)[1] == 0
    assert len(pickle.dumps(resolver)) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [repr(result.clusters) for result in pool.map(resolver.resolve, TEXTS, 1)] == expected
        assert pool.apply(getattr, (resolver, "precision")) == sys.argv[1]
"""
SPACY = """
import sys, spacy

def spans(docs):
    return [{key: [(span.start, span.end) for span in group] for key, group in d.spans.items()} for d in docs]

nlp = spacy.blank("en")
nlp.add_pipe("gapcoref", config={"model": "fast"})
expected = spans(nlp.pipe(TEXTS))
assert expected[0]["coref_clusters_1"] == [(0, 1), (2, 3), (5, 6)]
assert spans(nlp.pipe(TEXTS, n_process=2, batch_size=1)) == expected
assert "tensorflow" not in sys.modules
"""
COMMANDS = """
import json, sys, gapcoref
from gapcoref.cli import main

model, commands = json.loads(sys.argv[1])
gapcoref.load(model).choose("Mary met John before he left.", "he", ["Mary", "John"])
gapcoref.load(model).resolve("Mary lost her keys.")
assert "scipy" not in sys.modules
for command in commands:
    try:
        main([*command, "--model", model])
    except SystemExit as stop:
        assert not stop.code, command
assert not {"tensorflow", "keras"} & set(sys.modules)
"""


@pytest.fixture
def run(tmp_path):
    def run(program, *arguments):
        (tmp_path / "program.py").write_text(f"TEXTS = {TEXTS!r}\n{program}")
        command = [sys.executable, "program.py", *arguments]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
        assert done.returncode == 0, done.stderr

    return run


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_a_resolver_works_in_forked_and_spawned_processes(run, precision):
    run(FORK, precision)


def test_spacy_gives_the_same_spans_in_two_processes(run):
    pytest.importorskip("spacy")
    run(SPACY)


def test_no_way_of_predicting_imports_tensorflow(run, tiny_model, samples):
    rows, documents = str(samples / "gap-dev.tsv"), str(samples / "dev.conll")
    commands = [
        ["resolve", "--rewrite", TEXTS[0]],
        ["predict", documents, "-o", "out.conll"],
        ["predict", rows, "-o", "out.csv"],
        ["evaluate", documents, "--html", "report.html"],
        ["evaluate", rows, "--spans", "detected"],
        ["bias", rows],
    ]
    run(COMMANDS, json.dumps([str(tiny_model), commands]))


def test_spacys_error_handler_gets_the_bad_document_and_the_rest_go_on(tiny_model):
    spacy = pytest.importorskip("spacy")
    nlp, failures = spacy.blank("en"), []
    nlp.add_pipe("gapcoref", name="coref", config={"model": str(tiny_model), "max_characters": 100})
    with pytest.raises(ValueError, match="limit is 100"):
        list(nlp.pipe(TEXTS))
    nlp.set_error_handler(lambda name, _, docs, error: failures.append((name, docs[0].text, type(error))))
    assert [doc.text for doc in nlp.pipe(TEXTS)] == TEXTS[::2]
    assert [(name, text, kind.__name__) for name, text, kind in failures] == [
        ("coref", TEXTS[1], "InputError")
    ]
