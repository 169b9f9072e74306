import gzip
import io
import json
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from gapcoref.batch import workers
from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import read_records
from gapcoref.batch.resuming import shards_of, software_of
from gapcoref.data_prep.utilities.errors import ModelError

LINES = [json.dumps({"id": n, "text": f"Mary lost her {n} keys."}) + "\n" for n in range(6)]
PROGRESS = Path(".out.jsonl.progress")
BATCH = ("-i", "in.jsonl", "-o", "out.jsonl")


class Watched:
    """A resolver that notes the ids it is given, and calls `at_fourth` before the fourth."""

    def __init__(self, resolver):
        self.resolver, self.ids, self.at_fourth = resolver, [], lambda: None
        self.precision = resolver.precision

    def resolve_many(self, passages, **options):
        passages = list(passages)
        for passage in passages:
            if len(self.ids) == 3:
                self.at_fourth()
            self.ids.append(passage.fields["id"])
        return self.resolver.resolve_many(passages, **options)


@pytest.fixture
def watched(tiny_resolver, monkeypatch, tmp_path):
    """In a folder with six records, two to a shard."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gapcoref.batch.resuming.SHARD_BYTES", 2 * len(LINES[0]))
    watched = Watched(tiny_resolver)
    monkeypatch.setattr("gapcoref.batch.job.load", lambda *_, **__: watched)
    Path("in.jsonl").write_text("".join(LINES))
    return watched


@pytest.fixture
def stopped(cli, watched):
    """Ctrl-C came in the second shard."""

    def interrupt():
        raise KeyboardInterrupt

    watched.at_fourth = interrupt
    code, _, err = cli("resolve", *BATCH)
    assert (code, "Stopped: 2 of 6 records are done" in err) == (130, True)
    assert not Path("out.jsonl").exists()
    watched.ids, watched.at_fourth = [], lambda: None
    return watched


def ids_written():
    return [json.loads(line)["id"] for line in Path("out.jsonl").read_text().splitlines()]


def test_a_container_too_small_for_two_workers_gets_none(cli, watched, monkeypatch, tmp_path):
    (limit := tmp_path / "memory.max").write_text(f"{3 * 2**30}\n")
    monkeypatch.setattr("gapcoref.batch.workers._MEMORY_LIMITS", [limit])
    monkeypatch.setattr("gapcoref.batch.workers.thread_count", lambda: 2)
    Path("in.jsonl").write_text("".join(LINES * 3))
    code, _, err = cli("resolve", *BATCH)
    assert (code, "Starting workers" in err, len(watched.ids)) == (0, False, 18)


def test_a_stopped_batch_does_only_what_is_left(cli, stopped):
    Path(".out.jsonl.0123abcd.partial").write_text("left by a kill")
    assert cli("resolve", *BATCH).code == 0
    assert (stopped.ids, ids_written()) == ([2, 3, 4, 5], [0, 1, 2, 3, 4, 5])
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl"]


@pytest.mark.parametrize(
    ("arguments", "difference"),
    [
        (["--rewrite"], "--rewrite: was false, is now true"),
        (["--scheme", "litbank"], '--scheme: was null, is now "litbank"'),
        (["--no-json"], 'format: was "json", is now "text"'),
        (["--model", "model"], "--model: was "),
        (["-i", "more.jsonl"], "input more.jsonl: was null"),
    ],
)
def test_other_options_are_never_mixed_in(cli, stopped, tiny_model, arguments, difference):
    shutil.copytree(tiny_model, "model")
    Path("more.jsonl").write_text(LINES[0])
    code, _, err = cli("resolve", *BATCH, *arguments)
    assert (code, stopped.ids, difference in err, "--restart" in err) == (2, [], True, True)
    assert cli("resolve", *BATCH).code == 0
    assert stopped.ids == [2, 3, 4, 5]


def test_a_later_release_resumes_the_batch(cli, stopped, monkeypatch):
    recipe = json.loads((PROGRESS / "job.json").read_text())
    del recipe["the output's format"]
    (PROGRESS / "job.json").write_text(json.dumps(recipe))
    monkeypatch.setattr("gapcoref.batch.resuming.__version__", "9.0")
    assert 'format: was "json", is now "text"' in cli("resolve", *BATCH, "--no-json").err
    assert (cli("resolve", *BATCH).code, stopped.ids) == (0, [2, 3, 4, 5])


def test_two_precisions_are_never_mixed(cli, stopped, monkeypatch):
    begun_in, stopped.precision = stopped.precision, "float64"
    assert f"begun in {begun_in}, and the encoder now runs in float64" in cli("resolve", *BATCH).err
    monkeypatch.setenv("GAPCOREF_PRECISION", "float32")
    assert 'GAPCOREF_PRECISION: was null, is now "float32"' in cli("resolve", *BATCH).err
    assert len(list(PROGRESS.glob("*.chunk.gz"))) == 1


def test_a_changed_input_needs_a_restart(cli, stopped):
    Path("in.jsonl").write_text("".join(LINES).replace("Mary", "Anna"))
    code, _, err = cli("resolve", *BATCH)
    assert (code, "input in.jsonl: was " in err) == (2, True)
    assert cli("resolve", *BATCH, "--restart").code == 0
    assert (stopped.ids, "Mary" in Path("out.jsonl").read_text()) == ([0, 1, 2, 3, 4, 5], False)


def test_an_input_that_changes_under_the_batch_gives_no_output(cli, watched):
    watched.at_fourth = lambda: Path("in.jsonl").write_text("".join(LINES).replace("Mary", "Anna"))
    code, _, err = cli("resolve", *BATCH)
    assert (code, "changed while the batch ran" in err, Path("out.jsonl").exists()) == (2, True, False)


@pytest.mark.parametrize("length", [0, 40])
def test_a_damaged_shard_is_done_again(cli, stopped, length):
    [shard] = PROGRESS.glob("*.chunk.gz")
    shard.write_bytes(shard.read_bytes()[:length])
    assert cli("resolve", *BATCH).code == 0
    assert stopped.ids == ids_written() == [0, 1, 2, 3, 4, 5]


def test_one_job_at_a_time_writes_a_file(cli, stopped):
    with FileLock(PROGRESS / ".lock"):
        assert "another gapcoref is writing" in cli("resolve", *BATCH, "--restart").err
    assert len(list(PROGRESS.glob("*.chunk.gz"))) == 1


def test_a_file_cut_short_is_refused_before_any_work(cli, watched):
    Path("in.jsonl").write_bytes(gzip.compress("".join(LINES * 500).encode())[:-10])
    code, _, err = cli("resolve", *BATCH)
    assert (code, "cut short" in err, watched.ids, list(Path().iterdir())) == (
        2,
        True,
        [],
        [Path("in.jsonl")],
    )


def test_an_output_named_gz_is_gzipped(cli, watched):
    assert cli("resolve", *BATCH).code == cli("resolve", "-i", "in.jsonl", "-o", "out.jsonl.gz").code == 0
    assert gzip.decompress(Path("out.jsonl.gz").read_bytes()) == Path("out.jsonl").read_bytes()


def test_a_record_too_deep_to_send_is_rejected(cli, watched):
    Path("in.jsonl").write_text(LINES[0] + f'{{"text": "Hi", "deep": {"[" * 600}{"]" * 600}}}')
    code, _, err = cli("resolve", *BATCH)
    assert (code, "line 2: the JSON is nested too deeply" in err, ids_written()) == (2, True, [0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*BATCH, "--ray-address", "auto"], "goes with --engine ray"),
        (["-i", "in.jsonl", "--workers", "2"], "give -i FILE and -o FILE"),
        (["-i", "in.jsonl", "--engine", "ray"], "give -i FILE and -o FILE"),
        (["-o", "out.jsonl", "--engine", "ray"], "give -i FILE and -o FILE"),
        ([*BATCH, "--engine", "ray", "--ray-address", "127.0.0.1"], "is HOST:PORT"),
        ([*BATCH, "--engine", "ray", "--ray-address", "local"], "is HOST:PORT"),
        ([*BATCH, "--engine", "ray", "--ray-address", "127.0.0.1:{port}"], "no Ray answers at"),
    ],
)
def test_bad_usage_is_refused_before_workers_start(cli, watched, monkeypatch, arguments, cause):
    monkeypatch.setattr("gapcoref.data_prep.utilities.errors.find_spec", lambda _: True)
    monkeypatch.setitem(sys.modules, "ray", None)  # Nothing here may start or join a Ray.
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LINES[0].encode())))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        code, _, err = cli("resolve", *(word.format(port=deaf.getsockname()[1]) for word in arguments))
    assert (code, cause in err, err.count("\n")) == (2, True, 1)


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        ([*BATCH, "--engine", "ray", "--ray-address", "nowhere"], "ray"),
        (["Hi", "-o", "a.parquet"], "parquet"),
        (["-i", "a.parquet"], "parquet"),
    ],
)
def test_a_missing_extra_is_named(cli, watched, monkeypatch, arguments, extra):
    monkeypatch.setattr("gapcoref.data_prep.utilities.errors.find_spec", lambda _: None)
    Path("a.parquet").touch()
    code, _, err = cli("resolve", *arguments)
    assert (code, err.endswith(f"pip install 'gapcoref[{extra}]'\n")) == (2, True)


def test_a_worker_loads_the_model_once_and_only_the_command_s(watched, monkeypatch, tiny_model):
    loads = []
    monkeypatch.setattr("os.environ", dict(os.environ))
    monkeypatch.setattr(workers, "load", lambda *a, **_: loads.append(a) or watched)
    options = JobOptions(str(tiny_model))
    shards, software = list(shards_of(read_records([Path("in.jsonl")], options))), software_of(options.model)
    for shard in shards:
        workers.resolve_shard(shard, options, tuple(software.items()))
    assert (watched.ids, len(shards), len(loads)) == ([0, 1, 2, 3, 4, 5], 3, 1)
    for other, difference in ((software_of("base"), "--model: was"), ({"gapcoref": "0.0"}, 'was "0.0"')):
        with pytest.raises(ModelError, match=difference):
            workers.resolve_shard(shards[0], options, tuple((software | other).items()))


@pytest.mark.parametrize("name", ["out.csv", "out.html", "out.conllu"])
def test_a_view_is_the_same_after_a_stop_and_from_an_earlier_release_s_json(cli, watched, name):
    def interrupt():
        raise KeyboardInterrupt

    def stop(output):
        watched.ids, watched.at_fourth = [], interrupt
        assert cli("resolve", "-i", "in.jsonl", "-o", output).code == 130
        watched.ids, watched.at_fourth = [], lambda: None

    def finished():
        assert cli("resolve", "-i", "in.jsonl", "-o", name).code == 0
        return Path(name).read_bytes(), watched.ids

    whole = finished()[0]
    stop(name)
    assert finished() == (whole, [2, 3, 4, 5])
    stop("out.jsonl")
    [shard] = PROGRESS.rename(f".{name}.progress").glob("*.chunk.gz")
    saved = json.loads(gzip.decompress(shard.read_bytes()))
    del saved["is_rendered"]
    shard.write_bytes(gzip.compress(json.dumps(saved).encode()))
    assert finished() == (whole, [2, 3, 4, 5])


def test_a_full_disk_keeps_the_shards_that_fitted(cli, watched):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    watched.at_fourth = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        code, _, err = cli("resolve", *BATCH)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, "the disk is full" in err, list(Path().rglob("*.partial"))) == (2, True, [])
    watched.ids, watched.at_fourth = [], lambda: None
    assert (cli("resolve", *BATCH).code, watched.ids) == (0, [2, 3, 4, 5])
