import pytest

from gapcoref.data_prep.formats.conll import parse_conll
from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.formats.writing import write_documents
from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError

SENTENCES = (("Zoë", "saw", "her", "#", "dog", "."), ("Yes", "."), ("It", "ate", "2", "(", "bones"))
MARKS = ["(7)", "", "(3|(7)", "", "3)", "", "", "", "(3)", "", "", "", ""]
CLUSTERS = (((0, 0), (2, 2)), ((2, 4), (8, 8)))
COLUMNS = {
    "word": lambda n, word: [word],
    "number, word": lambda n, word: [n, word],
    "word, tag": lambda n, word: [word, "NN"],
    "name, word": lambda n, word: ["story", word],
    "name, number, word": lambda n, word: ["story", n, word],
    "five": lambda n, word: ["story", "0", n, word],
    "twelve": lambda n, word: ["story", "0", n, word, "NN", "(NP*)", "-", "-", "-", "-", "(PERSON)"],
    "twenty": lambda n, word: ["story", "0", n, word, *"-" * 6, *"*" * 9],
}
JOINS = {
    "tabs": "\t".join,
    "trailing tab": lambda cells: "\t".join(cells) + "\t",
    "trimmed tabs": lambda cells: "\t".join(cells).rstrip(),
    "one space": " ".join,
    "aligned": lambda cells: "".join(cell.rjust(10) for cell in cells),
    "tab before the last": lambda cells: " ".join(cells[:-1]) + "\t" + cells[-1],
}


def conll(columns="five", join="tabs", none="-", marks=MARKS, header="#begin document (story); part 000"):
    lines, marks = [header], iter(marks)
    for words in SENTENCES:
        lines += [
            JOINS[join]([*COLUMNS[columns](str(n), w), next(marks) or none]) for n, w in enumerate(words)
        ]
        lines.append("")
    return "\n".join([*lines, "#end document", ""])


@pytest.mark.parametrize("columns", COLUMNS)
@pytest.mark.parametrize("join", JOINS)
@pytest.mark.parametrize("none", ["-", "_", ""])
def test_every_layout_reads_alike_and_takes_new_clusters(parsed, tmp_path, columns, join, none):
    (document,) = parsed(conll(columns, join, none))
    assert (document.key, document.sentences, document.clusters) == ("story", SENTENCES, CLUSTERS)
    changed = document.with_clusters((((1, 3), (6, 6)), ((12, 12),)))
    write_documents(tmp_path / "out.conll", [changed])
    (copy,) = read(tmp_path / "out.conll")
    assert copy == changed
    assert copy.source.layout.word == document.source.layout.word


@pytest.mark.parametrize(
    ("header", "name", "part"),
    [
        ("#begin document (story); part 002", "story", 2),
        ("# begin document story", "story", 0),
        ("#begin document (story); ", "story", 0),
        ("#Begin Document story; part 1", "story", 1),
        ("#begin document (a (b); part 9 c);part 0", "a (b); part 9 c", 0),
        ("#begin document (nw/x//0) part 3", "nw/x//0", 3),
        ("#begin document", "input", 0),
        ("", "story", 0),
    ],
)
def test_spellings_of_the_header(parsed, header, name, part):
    (document,) = parsed(conll(header=header))
    assert (document.name, document.part, document.clusters) == (name, part, CLUSTERS)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.removesuffix("\n\n#end document\n"),
        lambda text: text.replace("|", ""),
        lambda text: text.replace("(7", "(person-7-Zoë").replace("(3", "(dog").replace("3)", "dog)"),
        lambda text: "# made by a script\n\n" + text.replace("\n\n", "\n\n\n# a comment (1)\n"),
        lambda text: text.replace("\tIt\t", "\t\tIt\t\t"),
    ],
)
def test_ordinary_variations(parsed, change):
    assert parsed(change(conll())) == parsed(conll())


def test_speakers_escapes_and_genre(parsed):
    rows = [("-LRB-", "Ann Lee"), ("Hi", "-"), ("/.", "Bo")]
    lines = [
        f"bc/x\t0\t{n}\t{word}\t-\t-\t-\t-\t-\t{speaker}\t*\t-" for n, (word, speaker) in enumerate(rows)
    ]
    (document,) = parsed("\n".join(lines))
    assert document.words == ("(", "Hi", ".")
    assert (document.speakers, document.genre) == (("Ann Lee", "", "Bo"), "bc")


def test_documents_without_headers_are_told_apart_by_their_columns(parsed):
    documents = parsed("a 0 0 Hi (1)\n\na 1 0 Ho -\n\nb 0 0 Ha -\n")
    assert [(document.key, document.words) for document in documents] == [
        ("a", ("Hi",)),
        ("a_1", ("Ho",)),
        ("b", ("Ha",)),
    ]


@pytest.mark.parametrize("row", ["d {}", "{}", "d 0 0 {}"])
def test_a_file_may_have_no_words(parsed, row):
    (document,) = parsed("#begin document (d)\n" + "\n".join(map(row.format, ["(1", "1)", "-", "(1)"])))
    assert (document.has_words, len(document.words)) == (False, 4)
    assert document.clusters == (((0, 1), (3, 3)),)


def test_words_may_be_empty_or_hold_spaces(parsed):
    (document,) = parsed("# begin document d\n0\tNew York\t(1)\n1\t\t_\n2\ta\xa0b\t(1)\n")
    assert document.words == ("New York", "", "a\xa0b")


def test_repeats_are_kept_and_nested_mentions_pair_inside_out(parsed):
    (document,) = parsed("#begin document (d)\na (2(2(1\nb (1\nc 1)2)2)\ne 1)\n")
    assert document.clusters == (((0, 2), (0, 2)), ((0, 3), (1, 2)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("dog\t3)", "dog\t-", r"line 4: the bracket '\(3' is never closed"),
        ("dog\t3)", "dog\t4)", r"line 6: '4\)' closes a mention that was never opened"),
        ("dog\t3)", "dog\t3", "line 6: the last column holds '3'"),
        ("dog\t3)", "dog\t3))", "line 6: the last column holds"),
        ("\t4\tdog\t3)", "", "line 6: too few columns"),
        ("\tIt\t", "\t", "line 12: too few columns"),
        ("#end document\n", "#begin document (story)\n", "'story' occurs twice"),
    ],
)
def test_faults_are_named_with_their_line(parsed, old, new, message):
    with pytest.raises(InputError, match=message):
        parsed(conll().replace(old, new))


def test_every_case_of_the_reference_scorer_reads(scorer_cases):
    paths = [path for path in scorer_cases.iterdir() if path.suffix in (".key", ".response")]
    lengths = {path.name: sum(len(document.words) for document in read(path)) for path in paths}
    rows = {path.name: sum(line[:1] not in "#" for line in path.read_text().split("\n")) for path in paths}
    assert lengths == rows
    assert len(lengths) >= 40


def test_a_stray_line_between_documents_is_a_warning(parsed):
    text = "#begin document (a)\nBo (1)\n#end document\n{}#begin document (b)\nAl (1)\n#end document\n"
    with pytest.warns(GapcorefWarning, match="line 4: passed over 1 line outside any .* 'null'"):
        assert parsed(text.format("null\n")) == parsed(text.format(""))


def _rows(*rows):
    return "\n".join(row.replace(" ", "\t") for row in ("#begin document (a)", *rows)) + "\n"


def test_underscores_between_brackets_and_rows_that_are_no_words():
    [document] = parse_conll(
        _rows("1 Her (1_(0)", "2-3 cat's -", "2 cat 1)", "2.1 is -", "3 's (2)_(0)"), "a"
    )
    assert document.words == ("Her", "cat", "'s")
    assert document.clusters == (((0, 1),), ((0, 0), (2, 2)), ((2, 2),))


def test_the_pieces_of_a_discontinuous_mention_are_refused():
    with pytest.raises(InputError, match=r"line 3: '\(0a' is a piece"):
        parse_conll(_rows("It (0)", "left (0a)", "and -", "lobe (0a)"), "a")


def test_speakers_outside_column_10():
    text = _rows("0 I PRP Al (1)", "1 won VBD Al -", "", "0 You PRP Bo (1)", "1 did VBD Bo -")
    with pytest.warns(GapcorefWarning, match="column 4 seems to hold speakers, and is read"):
        assert parse_conll(text, "a")[0].speakers == ("Al", "Al", "Bo", "Bo")
    assert parse_conll("# speaker column = 3\n" + text, "a")[0].speakers == ("PRP", "VBD") * 2
    assert parse_conll("# speaker column = none\n" + text, "a")[0].speakers is None
