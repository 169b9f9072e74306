"""Other systems' files, given mentions, and the way from raw text to a corrected corpus."""

import gzip
import json
from itertools import chain
from pathlib import Path

import pytest

import gapcoref
from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.formats.raw_text import as_text
from gapcoref.data_prep.formats.reading import read, read_documents
from gapcoref.draft import Request
from gapcoref.store.models import load_model

FIXTURES = Path(__file__).parents[1] / "fixtures"
FORMATS, KEY = FIXTURES / "formats", FIXTURES / "formats" / "key.conll"
STORY = "Nora lent Felix a bicycle.\nHe rode it home. She never saw the bicycle again.\n"


@pytest.fixture(scope="module")
def base():
    return gapcoref.load()


@pytest.fixture
def resolve(cli, base, monkeypatch, tmp_path):
    monkeypatch.setattr("gapcoref.batch.job.load", lambda *_, **__: base)
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("resolve", *arguments)


def spans_of(document):
    return sorted(chain(*document.clusters))


@pytest.mark.parametrize("name", [*sorted(file.name for file in FORMATS.glob("*.jsonl*")), "brat"])
def test_a_peers_file_scores_100_and_converts(cli, name, tmp_path):
    for sides in ((KEY, FORMATS / name), (FORMATS / name, KEY)):
        code, out, err = cli("score", *sides, "--json")
        assert (code, json.loads(out)["conll_f1"], err) == (0, 100, "")
    assert cli("convert", FORMATS / name, tmp_path / "out.conll").code == 0
    (converted,), (key,) = read(tmp_path / "out.conll"), read(KEY)
    assert (converted.sentences, converted.clusters) == (key.sentences, key.clusters)


@pytest.mark.parametrize(
    ("name", "tool"),
    [
        ("universal-anaphora.conllua", "Universal Anaphora"),
        ("webanno-chain", "WebAnno"),
        ("webanno-relations/nw_bicycle.tsv", "WebAnno"),
        ("booknlp", "BookNLP"),
        ("booknlp/nw_bicycle.tokens", "BookNLP"),
        ("scorch", "scorch"),
    ],
)
def test_a_layout_that_we_do_not_read_is_refused_by_name(cli, name, tool, tmp_path):
    for command in (("score", KEY, FORMATS / name), ("convert", FORMATS / name, tmp_path / "out.conll")):
        code, _, err = cli(*command)
        assert (code, f"this is {tool}" in err) == (2, True)


def test_every_scoring_command_takes_the_match(cli, tmp_path):
    key, response = (FIXTURES / "corefud" / f"00-{side}.conllu" for side in ("key", "response"))
    flags = ("--match", "head", "--drop-singletons", "--json")
    scores = [
        json.loads(cli("score", key, response, *flags, "--html", tmp_path / "report.html").out),
        json.loads(cli("errors", key, response, *flags).out),
        json.loads(cli("compare", key, f"a={response}", f"b={key}", *flags).out)["systems"]["a"],
    ]
    assert [each["conll_f1"] for each in scores] == pytest.approx([(50 + 50.54 + 57) / 3] * 3, abs=0.01)


def test_flags_for_documents_are_refused_with_gap_rows(cli, samples):
    rows = samples / "gap-dev.tsv"
    assert "--match is for clusters" in cli("score", rows, rows, "--match", "head").err
    assert "--match is for clusters" in cli("evaluate", rows, "--match", "head").err
    assert "use --spans given" in cli("evaluate", rows, "--mentions", "given").err


def test_predict_clusters_the_files_mentions_and_evaluate_agrees(cli, tiny_model, samples, tmp_path):
    key, out = samples / "dev.conll", tmp_path / "out.conllu"
    flags = ("--model", tiny_model, "--mentions", "given")
    assert cli("predict", key, "-o", out, *flags).code == 0
    assert list(map(spans_of, read(out))) == list(map(spans_of, read(key)))
    evaluated = json.loads(cli("evaluate", key, *flags, "--match", "head", "--json").out)
    assert evaluated == json.loads(cli("score", key, out, "--match", "head", "--json").out)
    assert evaluated["mentions"]["f1"] == 100


@pytest.mark.parametrize("block_words", [4000, 24], ids=["whole", "in blocks"])
def test_any_given_span_is_kept_and_its_cluster_is_not_seen(tiny_model, block_words):
    model = load_model(tiny_model)
    model.block_words = block_words
    sentences = (
        ("Ann", "saw", "the", "big", "dog", *["and", "a", "cat"] * 4),
        *[("It", "ran", ".")] * 20,
    )
    spans = [
        (0, 0),
        (2, 11),
        (2, 12),
        (2, 16),
        (3, 5),
        (4, 6),
        (16, 17),
        (17, 17),
        (17, 19),
        (17, 22),
        (74, 74),
    ]
    alone, together = tuple((span,) for span in spans), (tuple(spans),)
    documents = [Document("d", sentences, clusters) for clusters in (alone, together, ())]
    requests = [Request(document, mentions_given=True) for document in documents]
    first, second, none = (own.clustering.clusters(0) for own in model.analyse(requests, "ontonotes"))
    assert sorted(span for cluster in first for span in cluster) == spans
    assert (first, none) == (second, ())


def test_given_mentions_are_linked_across_blocks(base, monkeypatch):
    monkeypatch.setattr(base._model, "block_words", 40)
    text = (
        "Nora sold a bicycle. " + "The rain fell all day on the hills. " * 8 + "Nora said that she was sorry."
    )
    places = [
        (at, at + len(word)) for word, at in [("Nora", 0), *((w, text.rindex(w)) for w in ("Nora", "she"))]
    ]
    result = base.resolve({"text": text, "mentions": [*places, (10, 19)]}, mentions="given")
    assert [[mention.text for mention in c] for c in result.clusters] == [
        ["Nora", "Nora", "she"],
        ["a bicycle"],
    ]


def test_resolve_clusters_a_records_mentions(resolve):
    records = [
        {
            "text": "Nora said she sold USbased firms.",
            "mentions": [[0, 4], {"start": 10, "end": 13}, [19, 21]],
        },
        {"text": "Nora", "mentions": [[0, 4], [0, 4]]},
        {"text": "Nora said she won.", "mentions": []},
        {"text": "Nora said she won."},
        {"text": "Nora", "mentions": [[0, 9]]},
        {"sentences": [["Nora"]], "mentions": [[0, 1]]},
        {"text": "a " * 100, "mentions": [[2 * a, 2 * b + 1] for b in range(100) for a in range(b)]},
    ]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    code, out, err = resolve("-i", "in.jsonl", "--mentions", "given")
    found = [
        [[m["text"] for m in c["mentions"]] for c in json.loads(line)["clusters"]]
        for line in out.splitlines()
    ]
    assert (code, found) == (2, [[["Nora", "she"], ["US"]], [["Nora"]], []])
    assert all(
        cause in err
        for cause in ('needs "mentions"', "not within the text's 4", "gapcoref predict", "over 4,000")
    )


@pytest.mark.filterwarnings("ignore:the response has the same words")
@pytest.mark.parametrize("name", ["out.conll", "out.conllu", "out.conllu.gz", "out.brat", "story.ann"])
def test_resolve_writes_a_corpus(resolve, name):
    Path("story.txt").write_text(STORY)
    assert (
        resolve("-i", "story.txt", "-o", "out.jsonl").code == resolve("-i", "story.txt", "-o", name).code == 0
    )
    assert len(read_documents(name)[0].clusters) == 3
    assert gapcoref.score("out.jsonl", name).conll_f1 == gapcoref.score(name, "out.jsonl").conll_f1 == 100
    assert not name.endswith(".gz") or gzip.decompress(Path(name).read_bytes()).startswith(b"# newdoc")


@pytest.mark.parametrize("name", ["out.conll", "out.conllu", "out.brat"])
def test_a_batch_becomes_a_corpus_whatever_its_names(resolve, name):
    records = [
        {"id": "a\tb", "text": STORY},
        {"id": "a b", "text": "Hi"},
        {"text": ""},
        {"id": 1.5, "text": "#"},
        {},
    ]
    Path("in.jsonl").write_text("\n".join(map(json.dumps, records)))
    code, _, err = resolve("-i", "in.jsonl", "-o", name)
    assert (code, "rejected 1 of 5" in err, "name was taken" in err) == (2, True, True)
    assert sorted(document.key for document in read_documents(name)) == ["1.5", "a b", "a b-2", "in-3"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-o", "out.xlsx"), "cannot write .xlsx"),
        (("-o", "out.XML.gz", "--rewrite"), "cannot write .xml"),
        (("-o", "out.conll", "--rewrite"), "none of --rewrite"),
        (("-o", "out.brat.gz"), "the suffix chooses"),
    ],
)
def test_resolve_refuses_what_it_cannot_write(resolve, arguments, message):
    code, _, err = resolve(STORY, *arguments)
    assert (code, message in err, list(Path().iterdir())) == (2, True, [])


def test_suffixes_that_name_no_other_format_still_work(resolve):
    Path("page.html").write_text("<p>Nora said she won.</p>")
    assert resolve("-i", "page.html", "--rewrite", "--every", "-o", "new.html").code == 0
    assert Path("new.html").read_text() == "<p>Nora said Nora won.</p>"
    assert resolve(STORY, "-o", "result.out").code == 0
    assert json.loads(Path("result.out").read_text())["text"] == STORY


def test_from_raw_text_through_corrections_to_a_model(resolve, cli, tiny_model, tiny_config):
    Path("texts").mkdir()
    for name in ("Nora", "Ida"):
        Path(f"texts/{name}.txt").write_text(STORY.replace("Nora", name))
    assert resolve("-i", "texts", "-o", "mine.brat").code == 0
    # As in brat: take one mention away with its link, and add one.
    lines = Path("mine.brat/Nora.ann").read_text().splitlines(keepends=True)
    gone = next(line.split()[0] for line in lines if line.endswith("\tthe bicycle\n"))
    kept = [line for line in lines if gone not in line.replace(":", " ").split()]
    added = "T90\tMention 38 42\thome\nR90\tCoreference Arg1:T90 Arg2:T1\t\n"
    Path("mine.brat/Nora.ann").write_text("".join(kept) + added)
    corrected = read_documents("mine.brat")[1]
    assert [list(map(corrected.text_of, c)) for c in corrected.clusters] == [
        ["Nora", "home", "She"],
        ["Felix", "He"],
        ["a bicycle", "it"],
    ]
    assert as_text(corrected).text == STORY

    quickly = ("--set", "training.schedule.epochs=1")
    code, _, err = cli("train", "--from", tiny_model, "--train", "mine.brat", "--out", "run", *quickly)
    assert code == 0, err
    code, out, err = cli("evaluate", "mine.brat", "--model", "run", "--mentions", "given", "--json")
    assert (code, json.loads(out)["mentions"]["f1"], "trained on" in err) == (0, 100, True)


def test_predict_takes_raw_text_with_or_without_clusters(cli, tiny_model, tmp_path):
    (tmp_path / "in.jsonl").write_text(json.dumps({"id": "a", "text": STORY}))
    assert cli("predict", tmp_path / "in.jsonl", "-o", tmp_path / "out.brat", "--model", tiny_model).code == 0
    assert (tmp_path / "out.brat" / "a.txt").read_text() == STORY
    code, _, err = cli("predict", tmp_path / "in.jsonl", "-o", tmp_path / "o.conll", "--mentions", "given")
    assert (code, '"clusters"' in err) == (2, True)
