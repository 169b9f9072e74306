from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from e2e_coref.backend import keras
from e2e_coref.mentions.mention import TaggedMention
from e2e_coref.settings import Schedule
from e2e_coref.speakers.attribution import Attribution
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.speakers.settings import SpeakerSettings
from e2e_coref.speakers.speech import Speech
from e2e_coref.speakers.task import Lesson, SpeakerTask
from e2e_coref.training.trainer import Trainer
from e2e_coref.weights import frozen_weights, get_weights, set_weights
from gapcoref.data_prep.core.tags import Tags
from gapcoref.data_prep.corpora.quoted_corpora import QuotedDocument
from gapcoref.data_prep.text.tokenising import tokenise


@pytest.mark.parametrize("exchanges", [False, True])
def test_what_it_learns_in_tensorflow_it_knows_in_numpy(tmp_path, exchanges):
    document = tokenise('"You won," said Ann. "Did I?" asked Tom. The "best" won.').document
    first, second, _ = Speech(document).spans
    ann, tom, you = ((document.words.index(word),) * 2 for word in ("Ann", "Tom", "You"))
    text = QuotedDocument(document, {first: "a", second: "t"}, {ann: "a", tom: "t", you: "t"})
    vectors = np.random.default_rng(0).normal(size=(len(document.words), 1, 8)).astype(np.float16)
    shape = SpeakerSettings((1,), 4, 16, 0.0, 0.0, exchanges), SimpleNamespace(layers=(1,)), 8
    keras.utils.set_random_seed(0)
    task = SpeakerTask(SpeakerHead(*shape), [Lesson(text, vectors)] * 40, [Lesson(text, vectors)], 4)
    schedule = Schedule(1, 0.03, "linear", 0.0, 0.0, 5.0, 0.0, 1, 0, 0.0, 60.0)

    [point] = Trainer(task, schedule, folder=tmp_path, stage="speakers", seed=0).train().history

    assert (point.values["dev speakers"], point.values["dev addressees"]) == (100, 100)
    with frozen_weights():
        frozen = SpeakerHead(*shape)
    set_weights(frozen, get_weights(task.network))
    attribution = Attribution(Speech(document), frozen)
    attribution.read(SimpleNamespace(vectors=vectors))
    people = [TaggedMention(span, kind="name", head=span[0], word="name") for span in (ann, tom)]
    tags = Tags(*((tag,) * len(document.words) for tag in ("PROPN", "NNP", "")))
    tags = replace(tags, parents=(-1,) * len(document.words), relations=("root",) * len(document.words))
    links = attribution.links({own: {} for own in people}, tags, ())
    said_first, said_second, unsaid = (links[speaker] for speaker in attribution.speakers)
    assert [max(odds, key=odds.get) for odds in (said_first, said_second)] == people
    assert min(said_first[people[0]], said_second[people[1]]) > 0 > max(unsaid.values(), default=-1)
