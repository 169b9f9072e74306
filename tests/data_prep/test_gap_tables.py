import csv
import gzip
import io
import tracemalloc
import unicodedata

import openpyxl
import pytest

from gapcoref.data_prep.core.gap import GapAnswer, GapExample, TextSpan
from gapcoref.data_prep.formats.reading import read
from gapcoref.data_prep.utilities.errors import InputError

HEADER = [
    "ID",
    "Text",
    "Pronoun",
    "Pronoun-offset",
    "A",
    "A-offset",
    "A-coref",
    "B",
    "B-offset",
    "B-coref",
    "URL",
]
ROWS = [
    [
        "t-1",
        '"Hi," said Zoë to Anna Lee; then she left.',
        "she",
        33,
        "Zoë",
        11,
        True,
        "Anna Lee",
        18,
        False,
        "u",
    ],
    ["t-2", 'Bob met the cook Al, and he said "no"', "he", 25, "Bob", 0, False, "Al", 17, False, ""],
]
EXAMPLES = [
    GapExample("t-1", ROWS[0][1], TextSpan(33, 36), TextSpan(11, 14), TextSpan(18, 26), (True, False)),
    GapExample("t-2", ROWS[1][1], TextSpan(25, 27), TextSpan(0, 3), TextSpan(17, 19), (False, False)),
]
TABLE = [HEADER, *ROWS]


def unquoted(table):
    return "".join("\t".join(map(str, row)) + "\n" for row in table)


def quoted(table, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(table)
    return text.getvalue()


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def without(part, table=TABLE):
    return [[cell for name, cell in zip(HEADER, row, strict=True) if part not in name] for row in table]


SAVERS = {
    "GAP's own": unquoted,
    "trimmed": lambda table: "\n".join(line.rstrip() for line in unquoted(table).split("\n")),
    "pandas": lambda table: quoted(table, delimiter="\t"),
    "comma": quoted,
    "semicolon, all quoted": lambda table: "sep=;\n" + quoted(table, delimiter=";", quoting=csv.QUOTE_ALL),
    "UTF-16": lambda table: quoted(table, delimiter="\t").encode("utf-16"),
    "gzip": lambda table: gzip.compress(unquoted(table).encode("utf-8-sig")),
    "xlsx": lambda table: workbook([["Notes"]], table),
}
TABLES = {
    "clean": TABLE,
    "reordered": [row[::-1] for row in TABLE],
    "other spelling": [[name.lower().replace("-", "_") for name in HEADER], *ROWS],
    "title and blanks": [["My rows", "2024"], [], HEADER, [""] * 11, ROWS[0], [], ROWS[1]],
    "index column": [[n or "", *row] for n, row in enumerate(TABLE)],
    "numbers": [[float(cell) if isinstance(cell, int) else cell for cell in row] for row in TABLE],
    "no offsets": without("offset"),
    "no header": ROWS,
    "joined": [HEADER, ROWS[0], HEADER, ROWS[1]],
}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("table", TABLES)
def test_every_form_reads_as_the_clean_file(parsed, saver, table):
    assert parsed(SAVERS[saver](TABLES[table])) == EXAMPLES


def test_labels_may_be_absent_and_other_columns_are_kept(parsed):
    first, _ = parsed(quoted(without("coref")))
    assert (first.labels, first.columns["URL"]) == (None, "u")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_a_line_break_in_a_quoted_text(parsed, line_end, delimiter):
    row = [ROWS[1][0], ROWS[1][1].replace("met ", "met\n"), *ROWS[1][2:]]
    (example,) = parsed(
        quoted([HEADER, row], delimiter=delimiter, lineterminator="\n").replace("\n", line_end)
    )
    assert (example.text, example.pronoun) == (row[1], TextSpan(25, 27))


def test_offsets_tell_whether_quote_marks_belong_to_the_text(parsed):
    def text_when_she_is_at(offset):
        return parsed(unquoted([[*HEADER[1:5], "B"], ['"Jo, Al, she"', "she", offset, "Jo", "Al"]]))[0].text

    assert (text_when_she_is_at(8), text_when_she_is_at(9)) == ("Jo, Al, she", '"Jo, Al, she"')


def test_an_open_quote_does_not_swallow_the_next_row(parsed):
    rows = [['"Jo, Al, she', "she", "Jo", "Al", "u"], ['Bo, Ed, he"', "he", "Bo", "Ed"]]
    examples = parsed(unquoted([["Text", "Pronoun", "A", "B", "URL"], *rows]))
    assert [example.text for example in examples] == [row[0] for row in rows]


def test_accents_and_spaces_that_an_editor_changed(parsed):
    assert parsed(unicodedata.normalize("NFD", unquoted(TABLE))) == EXAMPLES
    assert parsed(unquoted(TABLE).replace("to Anna Lee", "to Anna\xa0Lee"))[0].b == TextSpan(18, 26)


@pytest.mark.parametrize("save", [unquoted, lambda table: quoted(table, delimiter="\t")])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "he\t25",
            "he\t26",
            "line 3: Pronoun-offset 26 should point at 'he', but the text there is 'e '.* at 25",
        ),
        ("he\t25", "he\t9", "line 3: Pronoun-offset 9 should point at 'he'"),
        ("Al\t17", "Al\t170", "line 3: B-offset 170 .* has only 37 characters"),
        ("Al\t17", "Al\t-1", "line 3: B-offset is '-1'"),
        ("17\tFalse", "17\tmaybe", "line 3: B-coref is 'maybe'"),
        ("17\tFalse", "17\t", "line 3: the B-coref cell is empty"),
        ("17\tFalse", "17\tFalse\tx\ty", "line 3: this row has 13 cells where 11"),
        ("\tB\t", "\tC\t", "line 1: the header has no column B"),
        ("\tURL", "\ttext", "line 1: the header has two columns named Text"),
    ],
)
def test_faults_are_named_with_their_line(parsed, save, old, new, message):
    with pytest.raises(InputError, match=message):
        parsed(save(TABLE).replace(old, new))


def test_rows_whose_offsets_cannot_be_inferred_are_listed(parsed):
    text = unquoted(without("offset")).replace("left", "and she left").replace("Bob met", "Rob met")
    with pytest.raises(InputError, match="2 of 2 rows") as caught:
        parsed(text)
    assert "t-1 (line 2): Pronoun 'she' occurs 2 times" in str(caught.value)
    assert "t-2 (line 3): A 'Bob' is not in the text" in str(caught.value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (workbook(TABLE, TABLE), "several sheets"),
        (workbook([["x"]]), "no sheet has"),
        (workbook(TABLE)[:-30], "the workbook is damaged"),
    ],
    ids=["two", "none", "cut"],
)
def test_faulty_workbooks(parsed, data, message):
    with pytest.raises(InputError, match=message):
        parsed(data)


@pytest.mark.parametrize(
    "text",
    [
        "t-1\tTRUE\tFALSE\nt-1\tFALSE\tFALSE\n",
        "t-1 true false\r\nt-1  false false",
        "Results\nt-1,1,0\n\nt-1,0,0\n",
        "t-1\tTRUE\tFALSE\tsure\nt-1\tFALSE\tFALSE\n",
        "b-coref;id;a-coref\nFALSCH;t-1;WAHR\nFALSCH;t-1;FALSCH\n",
        '"ID","A","B"\n"t-1",True,False\n"t-1",False,False\n',
    ],
)
def test_labels_with_repeats_kept(parsed, text):
    assert parsed(text) == [GapAnswer("t-1", (True, False)), GapAnswer("t-1", (False, False))]


@pytest.mark.parametrize(
    "text", ["ID,A,B,NEITHER\nt,0.25,0.5,0.25", "t,.25,5e-1,.25", "neither;B;A;id\n0,25;50%;0,25;t"]
)
def test_probabilities(parsed, text):
    assert parsed(text) == [GapAnswer("t", (False, True), (0.25, 0.5, 0.25))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ID,A,B,NEITHER\nt,nan,1,0", "line 2: A is 'nan', not a probability"),
        ("ID,A,B,NEITHER\nt,1,-0.1,0", "line 2: B is '-0.1'"),
        ("ID,A,B,NEITHER\nt,0,0,0", "line 2: A, B and NEITHER add up to 0"),
        ("ID,A,B\nt,0.5,0.5", "no column NEITHER"),
        ("t-1\tTRUE\tFALSE\nt-2\tTRUE", "line 2: the B-coref cell is empty"),
        ("t-1\tTRUE\tFLASE\nt-2\tTRUE\tTRUE", "line 1: .*FLASE"),
    ],
)
def test_faulty_answers(parsed, text, message):
    with pytest.raises(InputError, match=message):
        parsed(text)


def test_a_vast_empty_grid_is_read_in_little_memory(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["ID", "A-coref", "B-coref"])
    workbook.active.append(["one", True, False])
    for row in range(1, 500):
        workbook.active.cell(row, 16384).number_format = "0.00"
    workbook.save(path := tmp_path / "answers.xlsx")
    tracemalloc.start()
    assert read(path) == [GapAnswer("one", (True, False))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000
