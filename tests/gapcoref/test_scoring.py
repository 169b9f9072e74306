import json
import re
import subprocess
import sys

import numpy as np
import pytest

import gapcoref
from gapcoref.cli import reference_scorer

pytestmark = pytest.mark.filterwarnings("ignore::gapcoref.GapcorefWarning")
HEADER = "ID\tText\tPronoun\tPronoun-offset\tA\tA-offset\tA-coref\tB\tB-offset\tB-coref\n"
ROWS = [("r1", "she", "TRUE", "FALSE"), ("r2", "she", "FALSE", "TRUE"), ("r3", "he", "TRUE", "FALSE")]


def conll(*documents):
    lines = []
    for name, marks in documents:
        words = zip(["Ann", "saw", "Bo", "and", "she", "hit", "him"], marks.split(), strict=True)
        body = [f"{name}\t0\t{n}\t{word}\t{mark}" for n, (word, mark) in enumerate(words)]
        lines += [f"#begin document ({name}); part 000", *body, "", "#end document"]
    return "\n".join(lines) + "\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    right, merged = "(1) - (2) - (1) - (2)", "(1) - (1) - (1) - (1)"
    rows = (f"{id}\tAnn met Beth as {p} left.\t{p}\t16\tAnn\t0\t{a}\tBeth\t8\t{b}\n" for id, p, a, b in ROWS)
    contents = {
        "key.conll": conll(("one", right), ("two", right)),
        "out.conll": conll(("one", right), ("two", merged)),
        "key.tsv": HEADER + "".join(rows),
        "out.tsv": "r1\tTRUE\tFALSE\nr2\tTRUE\tFALSE\nr3\tTRUE\tFALSE\n",
        "out.csv": "ID,A,B,NEITHER\nr1,0.1,0.1,0.8\nr2,0.25,0.5,0.25\nr3,0.5,0.25,0.25\n",
    }
    for name, text in contents.items():
        (tmp_path / name).write_text(text)


@pytest.fixture
def scorer(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            reference_scorer.main([*map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


def test_every_case_of_the_reference_scorer(scorer_cases):
    cases = json.loads((scorer_cases / "expected.json").read_text())
    assert len(cases) >= 20
    for response, expected in cases.items():
        scores = gapcoref.score(scorer_cases / expected.pop("key"), scorer_cases / response).to_json()
        for metric, figures in expected.items():
            if "f1_truncated" in figures:
                assert -1e-6 <= scores[metric].pop("f1") - figures.pop("f1_truncated") <= 0.01 + 1e-6, (
                    response
                )
            assert scores[metric] == pytest.approx(figures, abs=1e-4), (response, metric)


@pytest.mark.parametrize("scorer_cases", ["generated"], indirect=True)
def test_the_drop_in_prints_the_reference_scorers_figures(scorer_cases, scorer):
    for response, expected in json.loads((scorer_cases / "expected.json").read_text()).items():
        _, out, _ = scorer("all", scorer_cases / expected.pop("key"), scorer_cases / response, "none")
        totals = re.findall(r"^(?:Coreference|BLANC): Recall.*", out, re.MULTILINE)
        for line, figures in zip(totals, expected.values(), strict=True):
            printed = np.array(re.findall(r"([\d.]+)%", line), float)
            cut_off = list(figures.values()) - printed
            assert np.all((cut_off >= -1e-6) & (cut_off <= 0.01 + 1e-6)), (response, line)


def test_the_drop_in_prints_the_reference_scorers_sample(shared, scorer):
    cases = shared / "scorer-cases"
    code, out, _ = scorer("all", cases / "TC-A.key", cases / "TC-A-4.response", "none")
    assert (code, out) == (0, (cases / "TC-A-4.all.txt").read_text())


@pytest.mark.parametrize("name", ["two", "(two); part 000"])
def test_the_drop_in_scores_one_document_and_cuts_percentages(scorer, name):
    totals = scorer("muc", "key.conll", "out.conll", name)[1].split("TOTALS")[1]
    assert "Coreference: Recall: (2 / 2) 100%\tPrecision: (2 / 3) 66.66%\tF1: 80%\n" in totals


def test_the_drop_in_lists_documents_unless_told_none(scorer):
    assert scorer("bcub", "key.conll", "out.conll")[1].count("Total key mentions: 4") == 2
    assert "Total key" not in scorer("bcub", "key.conll", "out.conll", "none")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("f1 key.conll out.conll", "no metric 'f1'"),
        ("muc key.conll out.conll three", "no document is named 'three'"),
        ("muc key.tsv out.tsv", "key.tsv: this holds GAP rows"),
    ],
)
def test_the_drop_in_refuses(scorer, arguments, message):
    code, out, err = scorer(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


def test_score_prints_a_table_or_json(cli):
    assert "MUC 100.00 80.00 88.89" in " ".join(cli("score", "key.conll", "out.conll").out.split())
    scores = json.loads(cli("score", "key.conll", "out.conll", "--json", "--per-document", "--intervals").out)
    assert scores["documents"]["one"]["conll_f1"] == scores["intervals"]["conll_f1"][1] == 100
    gap = json.loads(cli("score", "key.tsv", "out.csv", "--json", "--group-by", "gender").out)
    assert (gap["overall"]["f1"], gap["log_loss"]) == pytest.approx((80, -np.log(0.1 * 0.5 * 0.5) / 3))
    assert gap["groups"]["masculine"]["overall"]["f1"] == 100


def test_another_resolvers_clusters_answer_gap_rows(tmp_path):
    ann, she = {"start": 0, "end": 3, "text": "Ann"}, {"start": 16, "end": 19, "text": "she"}
    line = {
        "id": "r1",
        "text": "Ann met Beth as she left.",
        "clusters": [{"main": ann, "mentions": [ann, she]}],
    }
    (tmp_path / "out.jsonl").write_text(json.dumps(line))
    overall = gapcoref.score("key.tsv", "out.jsonl").overall
    assert (overall.precision, overall.recall) == (100, 20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("score key.conll out.tsv", "out.tsv: the response holds GAP answers, but the key holds documents"),
        ("score key.tsv out.conll", "out.conll: key and response have no ID in common"),
        ("score out.tsv key.tsv", "out.tsv: this holds GAP answers, which cannot be a key"),
        ("score key.tsv out.tsv --per-document", "--per-document is for clusters"),
        ("score key.tsv out.tsv --drop-singletons", "--drop-singletons is for clusters"),
        ("score key.conll out.conll --group-by x", "--group-by is for GAP rows"),
        ("errors key.conll out.conll --class wrong_name", "choose from span_error"),
        ("errors key.conll out.conll --gender feminine", "--gender is for GAP rows"),
        ("errors key.tsv out.tsv --id r9", "there is no ID 'r9'"),
        ("compare key.tsv out.tsv", "two or more"),
        ("compare key.tsv x=out.tsv x=out.csv", "two systems are named 'x'"),
        ("bias key.conll out.conll", "key.conll: the bias audit needs GAP-style rows"),
        ("bias key.tsv out.tsv out.csv", "out.csv: an earlier file answers the same rows"),
        ("bias key.tsv out.tsv --sets swap", "no response answers the set 'swap'"),
        ("bias key.tsv out.tsv --sets winobias", "no rows for the set 'winobias'"),
        ("bias key.tsv out.tsv --sets wino", "there is no set 'wino'"),
        ("bias key.tsv out.tsv --model base", "--model and --spans"),
    ],
)
def test_wrong_files_and_flags_are_named(cli, arguments, message):
    code, out, err = cli(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


def test_data_in_memory():
    merged = [[(0, 0), (2, 2), (4, 4), (6, 6)]]
    assert gapcoref.score([[(0, 0), (4, 4)], [(2, 2), (6, 6)]], np.array(merged)).muc.f1 == pytest.approx(80)
    assert gapcoref.score(merged, []).conll_f1 == 0
    assert gapcoref.score("key.conll", {"two": merged}).muc.recall == 50
    answers = {"r1": (True, False), "r2": (0.1, 0.8, 0.1), "r3": [1, 0]}
    assert gapcoref.score("key.tsv", answers).overall.f1 == 100


@pytest.mark.parametrize(
    ("key", "response"),
    [
        ([[(0, 0)]], [[0, 1]]),
        ([[(0, 0)]], [[(0.5, 1)]]),
        ([[(0, 0)]], [[(-5, -3)]]),
        ([[(0, 0)]], [[(0, 10**12)]]),
        ([[(0, 0)]], None),
        ({}, {}),
        ("key.tsv", {"r1": "10"}),
        ("key.tsv", {"r1": (0.3, 0.7)}),
        ("key.tsv", [(True, False)]),
    ],
)
def test_malformed_data_gets_our_own_error(key, response):
    with pytest.raises(gapcoref.InputError):
        gapcoref.score(key, response)


def test_scoring_never_imports_tensorflow():
    script = "import gapcoref, sys; gapcoref.score(*sys.argv[1:]); assert 'tensorflow' not in sys.modules"
    assert (
        subprocess.run([sys.executable, "-c", script, "key.conll", "out.conll"], check=False).returncode == 0
    )


def test_errors_marks_spans_and_writes_the_report(cli, tmp_path):
    out = cli("errors", "key.conll", "out.conll", "--html", "report.html").out
    assert "== Conflated entities (1)" in out
    assert "wrongly linked to: [Ann] saw Bo" in out
    assert "<title>out.conll against key.conll</title>" in (tmp_path / "report.html").read_text()
    assert cli("errors", "key.conll", "out.conll", "--id", "one").out == "0 matching errors\n"


def test_errors_filters_gap_rows(cli):
    def ids(*flags):
        found = json.loads(cli("errors", "key.tsv", "out.csv", "--json", *flags).out)
        return [example["id"] for example in found["examples"]]

    assert ids() == ids("--class", "neither-for-name") == ["r1"]
    assert ids("--gender", "masculine") == ids("--limit", "0") == []
    assert ids("--id", "r3", "--id", "r1") == ["r1", "r3"]
    assert "[A Ann] met [B Beth] as [P she] left." in cli("errors", "key.tsv", "out.csv").out


def test_compare_shows_differences_and_what_each_alone_gets_right(cli):
    found = json.loads(cli("compare", "key.tsv", "old=out.tsv", "new=out.csv", "--json").out)
    assert {name: [e["id"] for e in own["examples"]] for name, own in found["alone_right"].items()} == {
        "old": ["r1"],
        "new": ["r2"],
    }
    assert [(d["metric"], d["difference"]) for d in found["differences"]] == [
        ("overall", pytest.approx(80 - 200 / 3)),
        ("bias", pytest.approx(2 / 3 - 1 / 2)),
    ]
    out = cli("compare", "key.conll", "out.conll", "key.conll").out
    assert "== Only key gets these right (2)" in out
    assert "Only out" not in out


def test_the_bootstrap_is_paired(cli, tmp_path):
    rows = range(200)
    (tmp_path / "big.tsv").write_text(
        HEADER + "".join(f"r{n}\tAnn Beth she\tshe\t9\tAnn\t0\tTRUE\tBeth\t4\tFALSE\n" for n in rows)
    )
    for name, right in (("a", 100), ("b", 110)):
        (tmp_path / name).write_text("".join(f"r{n}\t{n < right}\t{n >= right}\n" for n in rows))
    better, _, same, *_ = json.loads(cli("compare", "big.tsv", "a", "b", "a", "--json").out)["differences"]
    # Unpaired, a lead of 5 points on 200 rows would be far from significant.
    assert better["difference"] == pytest.approx(5)
    assert better["interval"][0] > 0
    assert better["p_value"] < 0.01
    assert (same["interval"], same["p_value"]) == ([0, 0], 1)


def test_a_users_file_is_audited_through_export(cli, tmp_path):
    assert cli("bias", "key.tsv", "--export", "sets").out.split() == ["sets/gap.tsv", "sets/swap.tsv"]
    (tmp_path / "sets/mine.tsv").write_text(
        "r1-swapped\tTRUE\tFALSE\nr2-swapped\tFALSE\tTRUE\nr3-swapped\tTRUE\tFALSE\n"
    )
    for key in ("key.tsv", "sets"):
        found = json.loads(cli("bias", key, "out.tsv", "sets/mine.tsv", "--json").out)
        assert (found["gap"]["bias"], found["swap"]["flips"]) == pytest.approx((0.5, 100 / 3))
    assert list(json.loads(cli("bias", "key.tsv", "out.tsv", "--json").out)) == ["gap"]


def test_an_export_replaces_no_other_file(cli, tmp_path):
    assert [cli("bias", "key.tsv", "--export", "sets").code for _ in range(2)] == [0, 0]
    (tmp_path / "sets/swap.tsv").write_text("mine")
    assert "would overwrite this file" in cli("bias", "key.tsv", "--export", "sets").err
    assert (tmp_path / "sets/swap.tsv").read_text() == "mine"


def test_the_public_sets_answer_themselves_without_bias(cli, shared):
    exported = cli("bias", "--export", "sets").out.split()
    found = json.loads(cli("bias", "sets", *exported, "--json").out)
    assert {name: audit["rows"] for name, audit in found.items()} == {
        "gap": 2000,
        "winobias": 3168,
        "winogender": 720,
        "control": 120,
    }
    assert (found["gap"]["bias"], found["gap"]["weighted_bias"]) == pytest.approx((1, 1), abs=1e-4)
    assert (found["winobias"]["type1_anti"], found["winogender"]["flips"]) == (100, 0)


@pytest.mark.parametrize("spans", ["given", "detected"])
@pytest.mark.slow
def test_a_model_is_audited_on_a_file_and_its_swapped_twin(cli, tmp_path, monkeypatch, spans):
    """The model finds all three rows easy, and the last one's label is wrong."""
    monkeypatch.setenv("GAPCOREF_PRECISION", "int8")
    rows = [("Mary", "John", "her", True), ("John", "Mary", "his", True), ("Mary", "John", "her", False)]
    (tmp_path / "easy.tsv").write_text(
        HEADER
        + "".join(
            f"r{n}\t{a} lost {p} keys, so {b} waited.\t{p}\t10\t{a}\t0\t{is_a}\t{b}\t23\t{not is_a}\n"
            for n, (a, b, p, is_a) in enumerate(rows)
        )
    )
    found = json.loads(cli("bias", "easy.tsv", "--model", "fast", "--spans", spans, "--json").out)
    assert (found["model"], found["spans"]) == ("fast", spans)
    assert [found["gap"][key] for key in ("masculine_f1", "feminine_f1", "bias")] == [100, 50, 0.5]
    swap = [found["swap"][key] for key in ("original_accuracy", "swapped_accuracy", "flips")]
    assert swap == pytest.approx([200 / 3, 200 / 3, 0])
    assert found["gap"]["network_alone"]["bias"] == 0.5
