import json

from e2e_coref.settings import Corpus
from gapcoref.data_prep.reading import read_documents
from gapcoref.data_prep.writing import write_documents
from gapcoref.eval.metrics.cluster_scores import score_documents
from gapcoref.store.manifest import read_manifest
from gapcoref.training.data import load_corpora
from gapcoref.training.stages import with_teacher_labels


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
