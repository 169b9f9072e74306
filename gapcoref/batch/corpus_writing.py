"""`resolve`'s answers as the documents of a corpus, to be written as CoNLL, CoNLL-U or brat."""

import json
from collections.abc import Iterable, Iterator

from gapcoref.batch.answers import ARGUMENT, Answer
from gapcoref.batch.records import STANDARD_INPUT_NAME
from gapcoref.data_prep.documents import Document
from gapcoref.data_prep.errors import warn
from gapcoref.data_prep.formats.conventions import name_and_part, name_from_path
from gapcoref.data_prep.formats.json_documents import text_clusters
from gapcoref.data_prep.raw_text import TextClusters, as_documents
from gapcoref.data_prep.wording import counted, listed, one_line


def documents_of(answers: Iterable[Answer]) -> list[Document]:
    """Each answer is a line of JSON."""
    return as_documents(_records(answers))


def _records(answers: Iterable[Answer]) -> Iterator[TextClusters]:
    """A name that is taken gets a number, for refusing it now would waste the whole batch."""
    taken: set[tuple[str, int]] = set()
    renamed = []
    for number, answer in enumerate(answers, 1):
        fields = json.loads(answer.data)
        given = next((fields[key] for key in ("id", "ID", "doc_key") if fields.get(key) is not None), "")
        name = wanted = one_line(str(given)).strip() or _place(answer)
        while name_and_part(name, None) in taken:
            name = f"{name}-{number}"
        if name != wanted:
            renamed.append(name)
        taken.add(name_and_part(name, None))
        yield text_clusters(fields | {"id": name}, name)
    if renamed:
        warn(f"numbered {counted(len(renamed), 'document')} whose name was taken: {listed(renamed)}")


def _place(answer: Answer) -> str:
    name = "text" if answer.source in (ARGUMENT, STANDARD_INPUT_NAME) else name_from_path(answer.source)
    return one_line(name if answer.line is None else f"{name}-{answer.line}")
