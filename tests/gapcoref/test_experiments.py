import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gapcoref.data_prep.utilities.errors import InputError, SettingError
from gapcoref.training.experiments import load_experiment
from gapcoref.training.hocon import plain_data


def test_the_paper_has_its_published_sizes():
    paper = load_experiment("paper")
    ranker = paper.ranker
    assert (ranker.lstm_layers, ranker.lstm_size, ranker.ffnn_depth, ranker.ffnn_size) == (3, 300, 2, 150)
    assert (ranker.max_span_width, ranker.spans_per_word, ranker.max_antecedents) == (30, 0.4, 50)
    assert (paper.gap.funnel.input, paper.gap.funnel.sizes) == ("clusters", (1000, 100))
    assert [corpus.train for corpus in paper.training.corpora] == ["ontonotes:train"]


def test_a_users_file_builds_on_ours_and_set_comes_last(tmp_path):
    config = tmp_path / "mine.conf"
    config.write_bytes(b"\xef\xbb\xbfmine = ${paper} {\r\n  seed = 7\r\n  ranker.lstm_size = 50\r\n}\r\n")
    overrides = [
        "seed=8",
        "ranker.char_widths=[2, 3]",
        "gap.train=C:/my data/#1.tsv",
        "ranker.head_attention=off",
    ]
    mine = load_experiment("mine", config=config, overrides=overrides)
    assert (mine.seed, mine.ranker.lstm_size, mine.ranker.lstm_layers) == (8, 50, 3)
    assert (mine.ranker.char_widths, mine.ranker.head_attention) == ((2, 3), "off")
    assert mine.gap.train == "C:/my data/#1.tsv"


def test_a_model_to_start_from_gives_the_architecture_and_a_gentler_rate(tiny_model):
    adapted = load_experiment("base", start_from=str(tiny_model), overrides=["ranker.max_antecedents=5"])
    assert (adapted.encoder.depth, adapted.ranker.lstm_size, adapted.ranker.max_antecedents) == (2, 12, 5)
    assert adapted.training.schedule.learning_rate < load_experiment("base").training.schedule.learning_rate


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("ranker.lstm_sise=3", "the nearest is ranker.lstm_size"),
        ("char_cnn=false", "the nearest is ranker.char_cnn"),
        ("training.epochs=3", "the nearest is training.schedule.epochs"),
        ("ranker.lstm_size=big", "ranker.lstm_size must be a valid integer, not 'big'"),
        ("ranker.lstm_size=true", "must be a valid integer"),
        ("ranker.lstm_size=0", "must be at least 1"),
        ("ranker.word_dropout=1.5", "must be from 0 to 0.99"),
        ("ranker.head_attention=on", "must be 'ffnn', 'linear' or 'off'"),
        ("encoder.layers=[13]", "up to encoder.depth"),
        ("encoder.layers=[1,", "cannot read"),
        ("seed", "key=value"),
    ],
)
def test_a_wrong_setting_is_refused(override, message):
    with pytest.raises(SettingError, match=message):
        load_experiment("base", overrides=[override])


def test_a_wrong_experiment_or_file_is_refused(tmp_path):
    with pytest.raises(SettingError, match="is paper"):
        load_experiment("papre")
    config = tmp_path / "mine.conf"
    config.write_text("mine { ranker.dropuot = 0.1 }")
    with pytest.raises(SettingError, match=r"no setting ranker\.dropuot; the nearest is ranker\.\w+_dropout"):
        load_experiment("mine", config=config)
    config.write_text("ranker.lstm_size = 5")
    with pytest.raises(InputError, match="put it inside an experiment"):
        load_experiment("base", config=config)
    config.write_text("mine { seed = 1 }\nother { seed = [ }\n")
    with pytest.raises(InputError, match=r"mine\.conf, line 2: not valid HOCON"):
        load_experiment("mine", config=config)


def written(folder, text, name="mine.conf"):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def test_a_setting_inside_a_list_is_named_with_its_place():
    corpus = "train = a, dev = b, scheme = auto, extra_mention = c"
    with pytest.raises(SettingError, match=r"the nearest is training\.corpora\[0\]\.extra_mentions"):
        load_experiment("base", overrides=[f"training.corpora=[{{{corpus}}}]"])


@pytest.mark.parametrize(
    ("text", "overrides", "revision"),
    [
        ("mine {}", ["encoder.name=org/bert"], "main"),
        ("mine {}", ["encoder.name=org/bert", "encoder.revision=v2"], "v2"),
        ("mine {}", ["encoder.name=roberta-base"], "e2da8e2f811d1448a5b465c236feacd80ffbac7b"),
        ("mine { start_from = fast }", ["encoder.name=org/bert"], "main"),
        ('mine { encoder.name = "org/bert" }', [], "main"),
        ('mine = ${large} { encoder.name = "org/bert" }', [], "main"),
        ('defaults.encoder.name = "org/bert"\nmine {}', [], "main"),
        ('mine.encoder { name = "org/bert", revision = v2 }', [], "v2"),
        ('mine.encoder { name = "org/bert", revision = v2 }', ["encoder.name=org/other"], "main"),
    ],
)
def test_another_encoder_does_not_inherit_a_revision(tmp_path, text, overrides, revision):
    experiment = load_experiment("mine", config=written(tmp_path, text), overrides=overrides)
    assert experiment.encoder.revision == revision


@pytest.mark.parametrize("name", ["defaults", "fast", "paper_ontogum"])
def test_a_block_may_extend_itself(tmp_path, name):
    experiment = name.replace("defaults", "base")
    config = written(tmp_path, f"{name} = ${{{name}}} {{ seed = 2 }}")
    assert load_experiment(experiment, config=config) == replace(load_experiment(experiment), seed=2)


def test_substitutions_join_lists_and_text_and_read_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("ROWS", "/my rows")
    text = """
        defaults { ranker.char_widths = ${defaults.ranker.char_widths} [6], training.schedule.clip_norm = 1 }
        mine { gap.train = ${ROWS}"/a.tsv", seed = 3, seed = ${?NO_SUCH_SEED} }
    """
    mine = load_experiment("mine", config=written(tmp_path, text))
    assert (mine.ranker.char_widths, mine.training.schedule.clip_norm) == ((3, 4, 5, 6), 1)
    assert (mine.gap.train, mine.seed) == ("/my rows/a.tsv", 3)


_NAMES = st.sampled_from(["a", "b", "c", "a.x", "b.x", "c.y"])


@settings(deadline=None, derandomize=True, max_examples=25)
@given(st.lists(st.tuples(_NAMES, _NAMES, st.sampled_from(["", " { z = 2 }"])), min_size=1, max_size=3))
def test_any_references_end_in_plain_data_or_an_error(references):
    lines = [f"{key} = ${{{other}}}{more}" for key, other, more in references]
    with suppress(ValueError):
        data = plain_data("\n".join(lines), plain_data("a { x { z = 1 }, y = ${a.x} }, b = ${a} { z = 3 }"))
        assert "Config" not in json.dumps(data)


def test_an_included_file_is_found_beside_the_one_that_names_it(tmp_path):
    written(tmp_path, '\ufeffmine = ${fast}\r\nmine { include required(file("seed.json")) }', "parts/a.conf")
    written(tmp_path, '{"seed": 5}', "parts/seed.json")
    config = written(tmp_path, '# include "not this.conf"\ninclude "parts/a.conf"\nother {}')
    plain = load_experiment("mine", config=written(tmp_path, "mine = ${fast}", "plain.conf"))
    assert load_experiment("mine", config=config) == replace(plain, seed=5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\ninclude "other.conf"', "line 2: cannot include other.conf"),
        ('include url("file:///no/other.conf")', "cannot include file:"),
        ('include "mine.conf"', "would include itself"),
        ("mine = ${mine} { seed = 2 }", "Cannot resolve ${mine}"),
        ("a { x = ${b} }\nb { y = ${a} }", "contains itself"),
        ("mine = ${base} [1]", "must be of type"),
        ("defaults = 3", "defaults must be a group of settings"),
        ("from_model = [1]", "from_model must be a group of settings"),
        ("defaults.encoder = 3", "encoder must be a group of settings"),
        ("from_model.sede = 3", "the nearest is seed"),
        ("from_model.seed.low = 3", "there is no setting seed.low"),
    ],
)
def test_a_bad_file_is_one_line(cli, tmp_path, text, message):
    outcome = cli("train", "demo", "--config", written(tmp_path, text), "--out", tmp_path / "run")
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert message in outcome.err


def test_our_own_file_given_as_config_changes_nothing():
    ours = Path(__file__).parents[2] / "experiments.conf"
    for name in ("fast", "paper_ontogum", "ensemble_encoder"):
        assert load_experiment(name, config=ours) == load_experiment(name)
