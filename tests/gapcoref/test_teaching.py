import json

from e2e_coref.settings import Corpus
from gapcoref.data_prep.formats.reading import read_documents
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.store.manifest import find_model, read_manifest
from gapcoref.store.models import copy_model
from gapcoref.training import teaching
from gapcoref.training.data import load_corpora
from gapcoref.training.teaching import with_teacher_labels


def test_a_teacher_labels_bare_text_and_leaves_the_dev_labels(cli, tiny_config, samples, tmp_path):
    gold, bare = read_documents(samples / "dev.conll"), tmp_path / "bare.conll"
    write_documents(bare, [document.with_clusters(()) for document in gold])
    [corpus] = load_corpora([Corpus(str(bare), "sample:train.conll", "ontonotes", "", teacher="base")])
    taught = with_teacher_labels(corpus)
    assert score_documents(gold, taught.train).conll_f1 > 60
    assert taught.dev == corpus.dev

    entry = f'{{train = "{bare}", dev = "", scheme = ontonotes, extra_mentions = "", teacher = base}}'
    settings = ["--set", f"training.corpora=[{entry}]", "--set", "training.schedule.epochs=0"]
    trained = cli("train", "tiny", "--config", tiny_config, *settings, "--out", tmp_path / "run")
    assert trained.code == 0, trained.err
    recorded = json.loads((tmp_path / "run/settings.json").read_text())["data"]["bare.teacher"]
    assert recorded == f"weights {read_manifest('base').fields['weights_sha256'][:12]}"


def test_a_teacher_labels_a_folder_of_prose_once(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text(f"# {tmp_path.parent.name}\n\nMaria lost **her** keys.\n")
    [corpus] = load_corpora([Corpus(str(tmp_path), "", "ontonotes", "", teacher="base")])
    [document] = with_teacher_labels(corpus).train
    assert [list(map(document.text_of, cluster)) for cluster in document.clusters] == [["Maria", "her"]]
    monkeypatch.delattr(teaching, "load_model")
    assert with_teacher_labels(corpus).train == [document]


def test_a_limit_of_words_takes_an_even_spread_of_the_documents(tmp_path):
    for number in range(8):
        (tmp_path / f"{number}.txt").write_text("It is five words.")
    [corpus] = load_corpora([Corpus(str(tmp_path), "", "ontonotes", "", teacher="base", words=10)])
    assert [document.name for document in corpus.train] == ["0.txt", "4.txt"]


def test_a_restart_does_not_overwrite_its_teacher(cli, tiny_config, tmp_path):
    teacher = tmp_path / "run/model"
    copy_model(find_model("fast"), teacher)
    entry = f'{{train = "sample:dev.conll", dev="", scheme=auto, extra_mentions="", teacher="{teacher}"}}'
    options = ["--config", tiny_config, "--set", f"training.corpora=[{entry}]", "--out", teacher.parent]
    assert "or a teacher, which would be lost" in cli("train", "tiny", *options, "--restart").err
    assert read_manifest(teacher).weights_mark == read_manifest("fast").weights_mark
