"""A batch that a release began with its own `base` keeps its finished records under a newer one."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from . import observing as see

NEWER = "the rest come from the newer base"


@pytest.fixture
def stopped(unpack, ship):
    """Its first two records are done. The name Kept shows that they are not resolved again."""

    def prepare(release):
        unpack(release, "stopped-batches")
        see.write_batch_input()
        for chunk in Path().glob(".out.*.progress/*.chunk.gz"):
            chunk.write_bytes(gzip.compress(gzip.decompress(chunk.read_bytes()).replace(b"Mary", b"Kept")))

    return prepare


def resumed(cli, output):
    """It exits with 2 for its one bad record."""
    code, _, err = cli(*see.batch(output))
    assert (code, "Resuming: 2 of 6" in err, NEWER in err) == (2, True, True), err
    assert [reject["line"] for reject in see.lines_of(Path("out.rejects.jsonl"))] == [2]
    assert not Path(f".{output}.progress").exists()
    return Path(output)


def saved_files():
    return {path: path.read_bytes() for path in Path().glob(".out.*.progress/[!.]*")}


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_json_lines_keep_their_bytes(cli, stopped, release):
    stopped(release)
    [chunk] = Path().glob(".out.jsonl.progress/*.chunk.gz")
    [(_, _, line)] = json.loads(gzip.decompress(chunk.read_bytes()))["answers"]
    output = resumed(cli, "out.jsonl")
    assert output.read_text(encoding="utf-8").startswith(line)
    results = [(result["id"], result["text"][:4]) for result in see.lines_of(output)]
    assert results == [(0, "Kept"), (2, "Mary"), (3, "Mary"), (4, "Mary"), (5, "Mary")]


@pytest.mark.parametrize(("release", "head"), [("0.1.0", None), ("0.2.0", "Kept")])
def test_parquet_has_null_for_what_a_release_did_not_save(cli, stopped, release, head):
    parquet = pytest.importorskip("pyarrow.parquet")
    stopped(release)
    kept, *rest = parquet.read_table(resumed(cli, "out.parquet")).to_pylist()
    main = kept["clusters"][0]["main"]
    assert (main["text"], main["head"], [row["id"] for row in rest]) == ("Kept", head, [2, 3, 4, 5])


@pytest.mark.parametrize("output", ["out.csv", "out.html"])
def test_a_table_or_page_shows_the_saved_answers(cli, stopped, output):
    stopped("0.2.0")
    assert "Kept" in resumed(cli, output).read_text(encoding="utf-8")


@pytest.mark.parametrize("model", ["fast", "small/model"])
def test_another_model_is_refused_and_nothing_is_lost(cli, stopped, model):
    stopped("0.2.0")
    before = saved_files()
    code, _, err = cli(*see.batch("out.jsonl", model))
    assert (code, "--model: was" in err, saved_files()) == (2, True, before)


def test_a_batch_of_this_version_outlives_an_upgrade_of_its_model(cli, ship, unpack):
    see.write_batch_input()
    for _ in range(2):
        with see.stopping_batch():
            outcome = cli(*see.batch("out.jsonl"))
        assert (outcome.code, NEWER in outcome.err) == (130, False)
    unpack("0.1.0", "model", "other")
    ship("other/model")
    err = cli(*see.batch("out.jsonl")).err
    assert ("Resuming: 4 of 6" in err, NEWER in err) == (True, True)


def test_the_users_own_folder_is_refused_once_it_changes(cli, ship, unpack):
    see.write_batch_input()
    with see.stopping_batch():
        assert cli(*see.batch("out.jsonl", "small/model")).code == 130
    shutil.rmtree("small")
    unpack("0.1.0", "model", "small")
    ship("small/model")
    for model in ("small/model", "base"):
        assert "--model: was" in cli(*see.batch("out.jsonl", model)).err
