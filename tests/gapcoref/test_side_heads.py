import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from e2e_coref.tagging.tagger import capitals_of
from e2e_coref.training import trainer
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.corpora.tagged_corpora import load_tagged
from gapcoref.data_prep.text.tokenising import tokenise
from gapcoref.data_prep.utilities.errors import GapcorefWarning, ModelError, SettingError
from gapcoref.draft import Request
from gapcoref.store.manifest import read_manifest
from gapcoref.store.models import load_model, save_model
from gapcoref.store.side_heads import copy_side_heads, stored_settings
from gapcoref.training.experiments import load_experiment
from gapcoref.training.side_heads import train_side_head, wanted_stages

FILE = Path(__file__).parents[1] / "fixtures" / "tagged.conllu"


def with_tagger(tiny, *overrides, file=FILE):
    return tiny(
        f'tagger.corpora=[{{train = "{file}", dev = "", share = 1, short_texts = 0}}]',
        "tagger.network.layers=[1, 2]",
        "tagger.network.size=24",
        "tagger.network.dropout=0",
        "tagger.network.capitals=true",
        "tagger.schedule.epochs=80",
        "tagger.schedule.evaluate_every=80",
        *overrides,
    )


@pytest.fixture(scope="module")
def trained(tiny, tiny_model, tmp_path_factory):
    """A tiny model with a tagger, whose training was stopped once."""
    folder = tmp_path_factory.mktemp("tagger")
    model = shutil.copytree(tiny_model, folder / "model")
    experiment = with_tagger(tiny, "tagger.schedule.checkpoint_seconds=0")
    [stage], save = wanted_stages(experiment), trainer.save_checkpoint

    def stop(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(trainer, "save_checkpoint", stop)
        train_side_head(stage, experiment, model, folder / "tagger")
    assert not read_manifest(model).side_heads
    train_side_head(stage, with_tagger(tiny), model, folder / "tagger")
    return model


def test_what_it_learned_in_tensorflow_it_says_in_numpy(trained):
    [(document, gold)] = load_tagged(str(FILE))
    [analysis] = load_model(trained).analyse([Request(document, mentions_given=True)], "ontonotes")
    heads, types = (
        {span: getattr(own, key) for span, own in analysis.mentions.items()} for key in ("head", "type")
    )
    assert replace(analysis.tags, heads=heads, types=types, parents=(), relations=gold.relations) == gold


def test_a_parser_learns_its_trees(tiny, tiny_model, tmp_path):
    model, network = shutil.copytree(tiny_model, tmp_path / "model"), "layers=[1, 2]|size=24|dropout=0"
    settings = [f"train={FILE}", f"dev={FILE}", "schedule.epochs=80", "schedule.evaluate_every=80"]
    settings += [f"network.{own}" for own in network.split("|")]
    experiment = tiny(*(f"parser.{own}" for own in settings))
    stage = train_side_head(*wanted_stages(experiment), experiment, model, tmp_path / "parser")
    [(document, gold)] = load_tagged(str(FILE))
    [analysis] = load_model(model).analyse([Request(document)], "ontonotes")
    assert (analysis.tags.parents, analysis.tags.relations) == (document.parents, gold.relations)
    assert stage.history()[-1].values["dev LAS"] == 100


def test_a_very_long_sentence_is_parsed_in_parts():
    words = ("Dogs", "bark", "and") * 110
    [analysis] = load_model("fast").analyse([Request(Document("long", (words,)))], "ontonotes")
    assert len(analysis.tags.parents) == len(words)
    assert all(parent // 150 in (-1, at // 150) for at, parent in enumerate(analysis.tags.parents))


def test_capitals_are_told_by_the_first_letter_and_the_rest():
    assert capitals_of(["it", "iPod", "It", "IT", "I", "3", "É"]).tolist() == [0, 1, 2, 3, 2, 0, 2]


def test_the_ranker_is_untouched(trained, tiny_model):
    assert (trained / "weights.h5").read_bytes() == (tiny_model / "weights.h5").read_bytes()


def test_a_model_without_heads_borrows_shipped_ones_and_does_not_store_them(tiny_model, tmp_path):
    model, request = load_model(tiny_model), Request(tokenise('"I saw her dog," said Ann.').document)
    [borrowed], [lenders] = (own.analyse([request], "ontonotes") for own in (model, load_model("base_open")))
    assert borrowed.tags == lenders.tags
    assert borrowed.tags.xpos[3] == "PRP$"
    save_model(model, tmp_path / "again")
    assert not read_manifest(tmp_path / "again").side_heads


def test_a_finished_stage_serves_another_ranker(trained, tiny, tiny_model, tmp_path, monkeypatch):
    monkeypatch.delattr(trainer.Trainer, "train")
    other, experiment = (
        shutil.copytree(tiny_model, tmp_path / "model"),
        with_tagger(tiny, "ranker.lstm_size=5"),
    )
    train_side_head(*wanted_stages(experiment), experiment, other, trained.parent / "tagger")
    assert read_manifest(other).side_heads == read_manifest(trained).side_heads


def test_it_survives_further_training_unless_its_layers_change(trained, tmp_path):
    encoder = read_manifest(trained).settings["encoder"]
    save_model(load_model(trained, encoder=encoder), tmp_path / "again")
    assert read_manifest(tmp_path / "again").side_heads == read_manifest(trained).side_heads
    adapted = replace(encoder, adapter_layers=(2,), adapter_rank=2)
    with pytest.warns(GapcorefWarning, match="tagger is left out.*an adapter on layer 2 would change"):
        assert not load_model(trained, encoder=adapted).side_heads


def test_it_is_not_copied_to_a_model_that_lacks_its_layers(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "model")
    with pytest.raises(ModelError, match=r"tagger of base does not fit.*encoder.layers is \[1, 2\]"):
        copy_side_heads("base", folder, ["tagger"])
    assert not read_manifest(folder).side_heads


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder, _: (folder / "side-tagger.h5").unlink(), "side-tagger.h5 is missing"),
        (lambda folder, _: (folder / "side-tagger.h5").write_bytes(b"\x89HDF"), "checksum"),
        (lambda _, heads: heads["tagger"].pop("weights_sha256"), "manifest is damaged"),
        (lambda _, heads: heads["tagger"]["settings"].update(size=5), "do not fit the settings"),
        (lambda _, heads: heads.update(newer=heads["tagger"]), "no side head 'newer'. Upgrade"),
    ],
)
def test_a_damaged_or_newer_head_is_named(trained, tmp_path, damage, message):
    folder = shutil.copytree(trained, tmp_path / "model")
    fields = json.loads((folder / "manifest.json").read_text())
    damage(folder, fields["side_heads"])
    (folder / "manifest.json").write_text(json.dumps(fields))
    with pytest.raises(ModelError, match=message):
        load_model(folder)


def test_a_shipped_recipe_and_its_heirs_ask_for_a_tagger(tmp_path):
    (config := tmp_path / "mine.conf").write_text("mine = ${base} { seed = 2 }\ntagger { seed = 3 }")
    names = ("base", "mine", "tagger", "paper", "demo")
    asking = [name for name in names if load_experiment(name, config=config).tagger.schedule.epochs]
    assert asking == ["base", "mine"]


@pytest.mark.parametrize("name", ["base", "base_open", "fast", "large"])
def test_the_shipped_heads_have_the_settings_of_their_recipes(name):
    stored, experiment = stored_settings(read_manifest(name)), load_experiment(name)
    assert stored == {head: getattr(experiment, head).network for head in ("tagger", "parser", "speakers")}


def test_data_that_lacks_a_kind_of_label_is_refused(tiny, tmp_path):
    (file := tmp_path / "bare.conllu").write_text(FILE.read_text().replace("Number=", "Other="))
    with pytest.raises(SettingError, match="has no Number features"):
        wanted_stages(with_tagger(tiny, file=file))
