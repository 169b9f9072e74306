"""Reads a file, whose kind is detected from its content."""

from data_prep.documents import Document
from data_prep.formats.conll import parse_conll
from data_prep.formats.conllu import parse_conllu
from data_prep.gap import GapAnswer, GapExample, TextClusters, TextSpan
from data_prep.text_files import FilePath, read_text, split_lines

Contents = list[Document] | list[GapExample] | list[GapAnswer] | list[TextClusters]


def read(path: FilePath, *, allow_empty: bool = False) -> Contents:
    return read_examples(path) if read_text(path).startswith("ID\tText") else read_documents(path)


def read_documents(path: FilePath) -> list[Document]:
    text = read_text(path)
    return parse_conllu(text, path) if text.startswith("# newdoc") else parse_conll(text, path)


def read_examples(path: FilePath) -> list[GapExample]:
    header, *rows = (line.split("\t") for line in split_lines(read_text(path)) if line)
    examples = []
    for row in (dict(zip(header, cells, strict=True)) for cells in rows):
        starts = {name: int(row[f"{name}-offset"]) for name in ("Pronoun", "A", "B")}
        pronoun, a, b = (TextSpan(start, start + len(row[name])) for name, start in starts.items())
        labels = (row["A-coref"] == "TRUE", row["B-coref"] == "TRUE")
        examples.append(GapExample(row["ID"], row["Text"], pronoun, a, b, labels, row))
    return examples
