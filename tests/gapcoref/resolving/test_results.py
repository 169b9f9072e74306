import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError

import pytest

import gapcoref
from gapcoref.resolving.display import for_terminal

NESTED = "⟦1 Mary⟧ fed ⟦2 ⟦1@0.75 her⟧ dog⟧. ⟦2 It⟧ sat."


@pytest.mark.parametrize(
    ("markup", "main", "kind"),
    [
        ("⟦1 She⟧ is ⟦1 the mayor⟧, ⟦1 Ann Li⟧.", "Ann Li", "name"),
        ("⟦1 She⟧ is ⟦1 the mayor⟧.", "the mayor", "phrase"),
        ("⟦1 She⟧ lost ⟦1 her⟧ hat.", "She", "pronoun"),
        ("⟦1 Ann Li⟧ won. ⟦1 Li⟧ wept. ⟦1 Li⟧ left.", "Ann Li", "name"),
        ("⟦1 Jo⟧ won. ⟦1 Li⟧ wept. ⟦1 Li⟧ left.", "Li", "name"),
        ("⟦1 Li's⟧ dog bit ⟦1 poor Li⟧ and ⟦1 Li⟧ wept.", "Li", "name"),
        ("⟦1 Li's father⟧ is ⟦1 Mr. Wu⟧.", "Mr. Wu", "name"),
        ("⟦1 Dogs⟧ bark, as dogs do. ⟦1 They⟧ bite.", "Dogs", "phrase"),
    ],
)
def test_the_main_mention(marked, markup, main, kind):
    [cluster] = marked(markup).clusters
    assert (cluster.main.text, cluster.main.kind) == (main, kind)


def test_look_up_finds_the_innermost_mention(marked):
    result = marked(NESTED)
    found = [result.mention_at(offset) for offset in (-1, 0, 4, 9, 12, 15, 16, 99)]
    assert [m and m.text for m in found] == [None, "Mary", None, "her", "her dog", "her dog", None, None]
    assert result.cluster_at(9) is result.clusters[0]


def test_json_and_word_offsets(marked):
    result = marked(NESTED)
    offsets = {"start": 9, "end": 12, "word_start": 2, "word_end": 3}
    her = result.to_json()["clusters"][0]["mentions"][1]
    assert her == offsets | {
        "text": "her",
        "kind": "pronoun",
        "confidence": 0.75,
        "head": "her",
        "head_start": 9,
    }
    dog = result.clusters[1].main
    assert result.words[dog.word_start : dog.word_end] == ("her", "dog")


def test_a_pickle_opens_without_tensorflow(marked):
    result = marked(NESTED)
    assert pickle.loads(pickle.dumps(result)) == result
    code = "import pickle, sys; result = pickle.load(sys.stdin.buffer)\n"
    code += "print(result.rewrite(every=True, threshold=0.5), 'tensorflow' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(result), capture_output=True)
    assert done.stdout.decode().strip() == "Mary fed Mary's dog. Mary's dog sat. False"


def test_results_of_one_text_are_equal_and_immutable(open_resolver):
    first, second = (open_resolver.resolve('"I fed my dog," said Mary. She left.') for _ in range(2))
    assert first == second
    assert hash(first) == hash(second)
    assert (
        pickle.loads(pickle.dumps(first)).rewrite(speakers=True)
        == '"Mary fed Mary\'s dog," said Mary. Mary left.'
    )
    with pytest.raises(FrozenInstanceError):
        first.clusters = ()


def test_terminal_text(marked):
    result = marked(NESTED + "\x1b[2J")
    assert (
        str(result)
        == "[Mary]1 fed [[her]1 dog]2. [It]2 sat.\ufffd[2J\n\n1  Mary: Mary, her\n2  her dog: her dog, It"
    )
    assert "\x1b[36mher\x1b[0m" in for_terminal(result._passage, result.clusters, colour=True)


def test_html_keeps_text_as_text(marked):
    page = marked('⟦1 The "<b>" tag⟧ <script>x</script> ⟦1 it⟧')._repr_html_()
    assert page.count("<mark") == page.count("</mark>") == 2
    assert "<script>" not in page
    assert 'title="The &quot;&lt;b&gt;&quot; tag"' in page


def test_the_import_is_light_and_lists_its_names():
    code = "import gapcoref, sys; print(sorted({'numpy', 'typer', 'tensorflow'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert all(
        getattr(gapcoref, name).__name__ == name and name in dir(gapcoref) for name in gapcoref.__all__
    )
