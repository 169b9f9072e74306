import pytest

from gapcoref.data_prep.errors import InputError, SettingError
from gapcoref.training.experiments import load_experiment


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
        ("ranker.lstm_size=big", "ranker.lstm_size must be a whole number, not 'big'"),
        ("ranker.lstm_size=true", "must be a whole number"),
        ("ranker.lstm_size=0", "must be at least 1"),
        ("ranker.word_dropout=1.5", "must be from 0 to 0.99"),
        ("ranker.head_attention=on", "must be one of ffnn, linear, off"),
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
