import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from e2e_coref.encoder import session
from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.files import FILE_NAMES
from e2e_coref.encoder.graph import Graph
from e2e_coref.encoder.int8 import _rounded
from e2e_coref.encoder.joining import _on_float16_steps
from e2e_coref.encoder.session import Session
from e2e_coref.features import FeatureReader
from e2e_coref.precision import PRECISIONS
from e2e_coref.runtime import thread_count
from e2e_coref.settings import EncoderSettings
from gapcoref.data_prep.corpora.download import converted_folder, features_folder
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import GapcorefWarning, ModelError

TEXTS = (
    "Mary told Jane that she had won the Zugzwang prize, and her brother said that he knew it.",
    "Rain.",
    "The old man saw a dog and then he gave it some food, but she took it away from him. " * 3,
)


def encode(encoder, *texts):
    return encoder.encode([encoder.prepare(tokenise(text).document) for text in texts])


def error(found, expected):
    found, expected = found.astype(float), expected.astype(float)
    return np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean(axis=0))


def same(one, other):
    return np.array_equal(one.vectors, other.vectors) and np.array_equal(one.attention, other.attention)


def write_bert(folder, seed=0, dtype=np.float32):
    """A small BERT with the old names for its norms, and one channel a hundred times the rest."""
    chance, width, tensors = np.random.default_rng(seed), 32, {}
    words = ["[UNK]", "[CLS]", "[SEP]", *sorted(set(" ".join(TEXTS).split()))]
    for name, rows in (("word", len(words)), ("position", 24), ("token_type", 2)):
        tensors[f"embeddings.{name}_embeddings.weight"] = chance.normal(size=(rows, width))
    shapes = {f"attention.self.{part}": (width, width) for part in ("query", "key", "value")}
    shapes |= {"attention.output.dense": (width, width), "intermediate.dense": (64, width)}
    norms = ["embeddings"]
    for layer in ("encoder.layer.0", "encoder.layer.1", "encoder.layer.2"):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        for name, shape in (shapes | {"output.dense": (width, 64)}).items():
            weight = chance.normal(size=shape) / shape[1] ** 0.5
            weight[:, 0] /= 100
            tensors[f"{layer}.{name}.weight"] = weight
            tensors[f"{layer}.{name}.bias"] = chance.normal(size=shape[0]) / 10
    for norm in norms:
        tensors[f"{norm}.LayerNorm.gamma"] = chance.uniform(0.5, 1.5, width)
        tensors[f"{norm}.LayerNorm.beta"] = chance.normal(size=width) / 10
    tensors["embeddings.LayerNorm.gamma"][0] = 100
    folder.mkdir(exist_ok=True)
    save_file({f"bert.{k}": v.astype(dtype) for k, v in tensors.items()}, folder / "model.safetensors")

    sizes = {"num_hidden_layers": 3, "num_attention_heads": 4, "hidden_size": width}
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12, **sizes}
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 24}))
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    return EncoderSettings(str(folder), "", depth=3, layers=(2, 0, 1, 2), window=24, overlap=8)


@pytest.fixture
def bert(tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / "home"))
    return write_bert(tmp_path / "bert")


@pytest.fixture(scope="module")
def roberta(tiny):
    return Encoder(tiny().encoder, precision="int8")


def test_a_real_encoder_keeps_its_features(roberta, tiny_encoder):
    [found], [expected] = encode(roberta, TEXTS[0]), encode(tiny_encoder, TEXTS[0])
    assert 0 < error(found.vectors, expected.vectors) < 0.04
    assert error(found.attention, expected.attention) < 0.08


@pytest.mark.parametrize(("layers", "dtype"), [((2, 0, 1, 2), np.float32), ((3,), np.float16)])
def test_a_bert_with_an_outlier_channel_keeps_its_features(bert, tmp_path, layers, dtype):
    settings = replace(write_bert(tmp_path / "other", dtype=dtype), layers=layers)
    [found], [expected] = (encode(Encoder(settings, precision=p), TEXTS[2]) for p in ("int8", "float32"))
    for layer in range(len(layers)):
        assert error(found.vectors[:, layer, 1:], expected.vectors[:, layer, 1:]) < 0.03
    assert error(found.attention, expected.attention) < 0.03


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_the_gpus_graph_agrees_with_the_cpus(bert, tiny, monkeypatch):
    """Without a GPU, ONNX Runtime runs that graph on the CPU."""
    both = (bert, tiny().encoder)
    on_cpu = [encode(Encoder(settings), *TEXTS) for settings in both]
    monkeypatch.setattr("e2e_coref.encoder.runner.has_gpu", lambda: True)
    for settings, encodings in zip(both, on_cpu, strict=True):
        encoder = Encoder(settings)
        for found, expected in zip(encode(encoder, *TEXTS), encodings, strict=True):
            np.testing.assert_allclose(found.vectors, expected.vectors, rtol=2e-3, atol=1e-3)
            np.testing.assert_allclose(found.attention, expected.attention, rtol=2e-3, atol=1e-5)


@pytest.mark.parametrize("precision", PRECISIONS)
def test_a_text_is_encoded_alike_alone_in_a_batch_and_among_threads(tiny, precision):
    encoder, many = Encoder(tiny().encoder, precision=precision), thread_count()
    alone = [encode(encoder, text)[0] for text in TEXTS]
    assert all(map(same, encode(encoder, *TEXTS * many), alone * many))
    with ThreadPoolExecutor(4) as pool:
        assert all(map(same, pool.map(lambda text: encode(encoder, text)[0], TEXTS * 4), alone * 4))


@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_number_of_threads_changes_no_bit(bert, tmp_path, monkeypatch, precision):
    found = []
    for threads in (1, 3):
        monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / str(threads)))
        monkeypatch.setattr(session, "thread_count", lambda threads=threads: threads)
        found += encode(Encoder(bert, precision=precision), TEXTS[2])
    assert same(*found)


def test_it_is_converted_once_and_again_if_damaged(bert):
    [expected] = encode(Encoder(bert, precision="int8"), TEXTS[0])
    [path] = converted_folder().glob("*/*")
    sound, written = path.read_bytes(), path.stat().st_mtime_ns
    Encoder(bert, precision="int8").runner()
    assert path.stat().st_mtime_ns == written

    middle = len(sound) // 2
    for damaged in (b"", sound[:middle], sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]):
        path.write_bytes(damaged)
        assert same(*encode(Encoder(bert, precision="int8"), TEXTS[0]), expected)
        assert path.read_bytes() == sound


def test_other_weights_in_the_same_folder_are_converted_anew(bert, tmp_path):
    Encoder(bert, precision="int8").runner()
    write_bert(tmp_path / "bert", seed=1)
    [found], [expected] = (encode(Encoder(bert, precision=p), TEXTS[0]) for p in ("int8", "float32"))
    assert error(found.attention, expected.attention) < 0.03


def test_processes_may_convert_at_once_and_say_nothing(bert):
    program = (
        "import sys; from e2e_coref.encoder.encoder import *\n"
        f"Encoder({bert!r}, precision='int8').runner(); assert 'tensorflow' not in sys.modules"
    )
    processes = [subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE) for _ in range(3)]
    assert [(process.communicate()[1], process.returncode) for process in processes] == [(b"", 0)] * 3
    assert [path.suffix for path in converted_folder().glob("*/*")] == [".onnx"]


def test_a_cache_that_cannot_be_written_costs_only_time(bert, tmp_path, monkeypatch):
    [expected] = encode(Encoder(bert, precision="int8"), TEXTS[0])
    (tmp_path / "file").touch()
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path / "file" / "home"))
    with pytest.warns(GapcorefWarning, match="GAPCOREF_HOME"):
        assert same(*encode(Encoder(bert, precision="int8"), TEXTS[0]), expected)


def test_other_weights_of_the_same_size_are_not_read_from_the_cache(bert, tmp_path, monkeypatch):
    monkeypatch.setattr("e2e_coref.encoder.files._SECONDS_TO_SETTLE", -1)
    [before] = encode(Encoder(bert, cache=True), TEXTS[0])
    path = tmp_path / "bert" / "model.safetensors"
    status = path.stat()
    write_bert(tmp_path / "bert", seed=1)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    [after] = encode(Encoder(bert, cache=True), TEXTS[0])
    assert path.stat().st_size == status.st_size
    assert same(after, *encode(Encoder(bert), TEXTS[0])) and not same(after, before)


@pytest.mark.parametrize("name", FILE_NAMES)
def test_a_file_that_is_not_as_recorded_is_refused(bert, tmp_path, name):
    recorded, path = Encoder(bert).checksums, tmp_path / "bert" / name
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(ModelError, match=f"{name}: this file of the encoder is damaged"):
        Encoder(bert, checksums=recorded)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("position_embedding_type", "relative_key"),
        ("hidden_act", "gelu_new"),
        ("model_type", "deberta"),
        ("is_decoder", True),
    ],
)
def test_another_architecture_is_refused_by_name(bert, tmp_path, key, value):
    path = tmp_path / "bert" / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {key: value}))
    with pytest.raises(ModelError, match=f"{key} must be .*, not {value}$"):
        Encoder(bert)


def test_cut_weights_are_named(bert, tmp_path):
    path = tmp_path / "bert" / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ModelError, match="weights are damaged"):
        Encoder(bert, precision="int8").runner()


def test_each_precision_has_its_own_feature_cache(bert, tiny):
    rounded, exact = (
        FeatureReader(Encoder(bert, precision=p, cache=True), tiny().ranker) for p in ("int8", "float32")
    )
    texts = [rounded.prepare(tokenise(TEXTS[0]).document)]
    rounded.fill_cache(texts, "one")
    [before] = rounded.read(texts)
    exact.fill_cache(texts, "one")
    assert len(list(features_folder().iterdir())) == 2
    assert same(*rounded.read(texts), before)
    assert not same(*exact.read(texts), before)


def test_rounding_tiny_shares_first_changes_no_float16():
    ties = (np.arange(2100, dtype=np.float32) + 0.5) * 2.0**-24
    shares = np.concatenate([ties, np.geomspace(1e-12, 2, 50_000, dtype=np.float32), np.zeros(1, "f")])
    assert np.array_equal(_on_float16_steps(shares).astype(np.float16), shares.astype(np.float16))


def test_the_largest_weights_and_inputs_do_not_overflow():
    graph = Graph()
    product = graph.int8_dense(graph.input("pieces", 64), *_rounded(np.ones((16, 64), np.float32)))
    [found] = Session(graph.serialised([product]))(np.ones((8, 64), np.float32))
    np.testing.assert_allclose(found, 64, rtol=0.01)


def test_telemetry_is_off_before_the_runtime_starts(tmp_path, monkeypatch):
    """A stand-in takes the runtime's place, so that even a failure here reports to nobody."""
    (tmp_path / "onnxruntime.py").write_text("import os; print(os.environ.get('ORT_DISABLE_TELEMETRY'))")
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    command = [sys.executable, "-c", "import e2e_coref.encoder.session"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "1\n"
