import shutil
from dataclasses import replace

import numpy as np
import pytest

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.encoder.joining import WORDS_BEFORE
from e2e_coref.encoder.subwords import windows
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import GapcorefError, ModelError, SettingError
from gapcoref.training.experiments import load_experiment


def encode(encoder, *texts):
    return encoder.encode([encoder.prepare(tokenise(text).document) for text in texts])


def test_outputs_match_the_transformers_library():
    """The numbers are from transformers 5.27.1: roberta-base, eager attention."""
    encoder = Encoder(replace(load_experiment("base").encoder, layers=(4, 8, 10)))
    _, found = encode(encoder, "He came. " * 10, "Mary told Jane that she had won the Zugzwang prize.")
    mary, jane, she, zugzwang = 0, 2, 4, 8
    assert found.vectors[mary, 0, :3] == pytest.approx([-0.2313, 0.6164, -0.0383], abs=1e-3)
    assert found.vectors[she, 2, :3] == pytest.approx([0.6603, -0.4106, 0.0541], abs=1e-3)
    assert found.vectors[zugzwang, 1, :3] == pytest.approx([0.1981, 0.2251, -0.169], abs=1e-3)  # 4 subwords
    paid, received = np.split(found.attention[0, WORDS_BEFORE - she :], 2, axis=1)
    assert paid[[mary, jane], 8 * 12 + 6] == pytest.approx([0.8574, 0.02], abs=1e-3)
    assert paid[zugzwang, 8 * 12 + 6] == pytest.approx(0.0010714, rel=0.01)
    assert received[zugzwang, 3 * 12 + 2] == pytest.approx(0.0015098, rel=0.01)


@pytest.mark.parametrize("length", [1, 30, 31, 52, 53, 200])
def test_windows_keep_every_subword_once_with_context_on_both_sides(length):
    found = list(windows(length, size=30, overlap=8))
    assert [subword for w in found for subword in range(w.keep_start, w.keep_stop)] == list(range(length))
    assert all(w.stop - w.start <= 30 for w in found)
    assert all(w.keep_start - w.start == 6 for w in found[1:])
    assert all(w.stop - w.keep_stop == 2 for w in found[:-1])


def test_a_long_text_is_read_as_its_windows_would_be(tiny):
    encoder = Encoder(replace(tiny().encoder, window=16, overlap=4))
    words = ("the old man saw a dog and then he gave it some food but she took it away from him " * 2).split()
    [whole] = encode(encoder, " ".join(words))
    text = encoder.prepare(tokenise(" ".join(words)).document)
    second = replace(text.subwords, ids=text.subwords.ids[10:24], first=np.arange(14), stop=np.arange(14) + 1)
    [alone] = encoder.encode([text._replace(subwords=second, pronouns=np.array([4]))])
    assert whole.vectors[13:23] == pytest.approx(alone.vectors[3:13], abs=0.02)
    assert whole.attention[list(text.pronouns).index(14)] == pytest.approx(alone.attention[0], abs=1e-3)


def test_every_word_gets_subwords_and_special_tokens_stay_text(tiny_encoder):
    words = ("Do", "n't", "", "</s>", "👩‍👩‍👧", "x" * 100_000, "\ud800")
    subwords = tiny_encoder.prepare(Document("odd", (words,))).subwords
    assert (subwords.stop > subwords.first).all()
    assert len(subwords.ids) < 60
    assert not {0, 2} & set(subwords.ids.tolist())


def test_a_depth_past_the_encoder_is_refused(tiny):
    with pytest.raises(SettingError, match=r"encoder\.depth is at most 12"):
        Encoder(replace(tiny().encoder, depth=13))


@pytest.fixture
def caching(tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("GAPCOREF_HOME", str(tmp_path))
    return Encoder(tiny().encoder, cache=True)


def test_the_cache_grows_by_document_and_replaces_a_damaged_entry(caching, tiny_encoder):
    first, second = (caching.prepare(tokenise(text).document) for text in ("She ran.", "He sat down."))
    caching.fill_cache([first], "one")
    [entry] = caching.cache.folder.iterdir()
    written = entry.stat().st_mtime_ns
    caching.fill_cache([first, second], "two")
    assert len(list(caching.cache.folder.iterdir())) == 2
    assert entry.stat().st_mtime_ns == written

    [expected] = tiny_encoder.encode([first])
    entry.write_bytes(entry.read_bytes()[:1000])
    assert all(map(np.array_equal, *caching.encode([first]), expected))
    assert all(map(np.array_equal, caching.cache.read(first), expected))


def test_other_layers_or_windows_get_another_cache(caching, tiny):
    changes = ({"layers": (2,)}, {"window": 256}, {"overlap": 64}, {"depth": 3})
    folders = {Encoder(replace(tiny().encoder, **change), cache=True).cache.folder for change in changes}
    assert len(folders | {caching.cache.folder}) == 5


def test_a_full_disk_is_named_before_encoding(caching, monkeypatch):
    monkeypatch.setattr("e2e_coref.encoder.cache._SPARE_BYTES", 1e18)
    with pytest.raises(GapcorefError, match="GAPCOREF_HOME"):
        caching.fill_cache([caching.prepare(tokenise("She ran.").document)], "one")
    assert not list(caching.cache.folder.iterdir())


def test_a_copy_of_a_published_encoder_is_checked_to_its_last_byte(tiny_encoder, tmp_path):
    """Exports of format 1 record no checksums."""
    folder = shutil.copytree(tiny_encoder.folder, tmp_path / "encoder")
    assert Encoder(tiny_encoder.settings, folder=folder).checksums == tiny_encoder.checksums
    with (folder / "model.safetensors").open("r+b") as file:
        file.seek(-100_000, 2)
        file.write(bytes(4))
    with pytest.raises(ModelError, match=r"model\.safetensors: this file of the encoder is damaged"):
        Encoder(tiny_encoder.settings, folder=folder, precision="int8")
