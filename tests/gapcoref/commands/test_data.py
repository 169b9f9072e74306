import pytest

from gapcoref.data_prep.corpora import ontonotes
from gapcoref.data_prep.corpora.datasets import load_documents

PARTS = [[["Ann", "-LRB-", "left", "/."], ["nullp"]], [["She", "ran"]]]
TREES = """\
(TOP (S (EDITED (NP (NNP An-)))
        (NP-SBJ (NNP Ann)) (-LRB- -LRB-)
        (VP (VBD left) (NP (-NONE- *T*-1))) (. /.)))

(TOP (EDITED (UH uh)))

(TOP (S (NP (PRP She)) (VP (VBD ran))))
"""
NAMES = {"train": "bc/cnn/00/cnn_0001", "development": "nw/wsj/00/wsj_0002", "test": "xx/new/00/new_0003"}


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def shared_task_file(name, masked):
    lines = []
    for part, sentences in enumerate(PARTS):
        lines.append(f"#begin document ({name}); part {part:03}")
        for words in sentences:
            for n, word in enumerate(words):
                word = "[WORD]" if masked else word
                lines.append(f"{name}  {part}  {n}  {word:>8}  XX  *  -  -  -  Al  *  {'-' if n else '(4)'}")
            lines.append("")
        lines.append("#end document")
    return "\n".join(lines) + "\n"


@pytest.fixture(autouse=True)
def trees(tmp_path, monkeypatch):
    """A filled tree, a masked one and the release, laid out as published."""
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    for split, name in NAMES.items():
        stem = f"v4/data/{split}/data/english/annotations/{name}"
        save(tmp_path / f"masked/{stem}.v4_gold_skel", shared_task_file(name, masked=True))
        for other in (".v4_gold_conll", ".v4_auto_conll", ".v12_gold_conll"):
            save(tmp_path / f"filled/{stem}{other}", shared_task_file(name, masked=False))
        save(tmp_path / f"filled/{stem.replace('english', 'chinese')}.v4_gold_conll", "not read")
        save(tmp_path / f"ldc/data/files/data/english/annotations/{name}.parse", TREES)


@pytest.mark.parametrize("arguments", [["filled"], ["ldc", "--skeletons", "masked"]])
def test_ontonotes_is_prepared(cli, arguments):
    result = cli("data", "ontonotes", *arguments)
    assert (result.code, result.out.splitlines()[0]) == (0, "ontonotes:train\t2 documents")
    assert all(f"where CoNLL-2012 has {count}" in result.err for count in ("2,802", "343", "348"))
    first, second = load_documents("ontonotes:dev")
    assert first.sentences == (("Ann", "(", "left", "."), ("nullp",))
    assert (first.genre, first.speakers, first.clusters) == ("nw", ("Al",) * 5, (((0, 0), (4, 4)),))
    assert (second.key, second.words) == ("nw/wsj/00/wsj_0002_1", ("She", "ran"))
    assert load_documents("ontonotes:test")[0].genre == ""


def test_the_shared_tasks_layout_gives_all_three_splits_and_no_later_run_deletes_one(cli, tmp_path):
    skeleton = next((tmp_path / "masked").rglob("new_0003.*"))
    save(skeleton.with_suffix(".v4_gold_conll"), shared_task_file(NAMES["test"], masked=False))
    skeleton.rename(skeleton.with_suffix(".v9_gold_parse_skel"))
    for arguments in (["ldc", "--skeletons", "masked"], ["masked"]):
        result = cli("data", "ontonotes", *arguments)
        assert (result.code, result.out.count("\t2 documents")) == (0, 3)
        for split in ("train", "dev", "test"):
            assert load_documents(f"ontonotes:{split}")[1].words == ("She", "ran")
    assert "passed over train and dev" in result.err


def test_the_published_counts_bring_no_warning(cli, monkeypatch):
    monkeypatch.setattr(ontonotes, "PUBLISHED_COUNTS", {"train": 2, "dev": 2, "test": 2})
    assert cli("data", "ontonotes", "filled").err == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["masked"], "--skeletons"),
        (["ldc"], "no English *gold_conll files"),
        (["absent"], "no such folder"),
        (["filled", "--skeletons", "masked"], "no English *.parse files"),
    ],
)
def test_a_wrong_folder_is_named(cli, arguments, message):
    result = cli("data", "ontonotes", *arguments)
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize(
    ("damaged", "message"),
    [
        (TREES.replace("(VBD ran)", ""), "line 11: this sentence has 2 words, but tree 3"),
        (TREES + "(TOP (UH oh))", "has 4 trees"),
        (TREES[:-3], "do not pair up"),
    ],
    ids=["words", "trees", "bracket"],
)
def test_trees_that_do_not_fit_leave_the_prepared_data_alone(cli, tmp_path, damaged, message):
    cli("data", "ontonotes", "filled")
    next(tmp_path.rglob("new_0003.parse")).write_text(damaged)
    result = cli("data", "ontonotes", "ldc", "--skeletons", "masked")
    assert (result.code, message in result.err) == (2, True)
    assert len(load_documents("ontonotes:test")) == 2


def test_fetch(cli, shared, tmp_path):
    result = cli("data", "fetch", "gap:test", "winogender", "gap")
    folders = dict(line.split("\t") for line in result.out.splitlines())
    assert folders == {name: str(tmp_path / "home/corpora" / name) for name in ("gap", "winogender")}
    assert (tmp_path / "home/corpora/winogender/data/all_sentences.tsv").is_file()


def test_fetch_checks_every_name_first(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_DATA_MIRROR", str(tmp_path))
    result = cli("data", "fetch", "gap", "ontonotes")
    assert (result.code, result.out) == (2, "")
    assert "licensed by the LDC" in result.err
