"""Saves a model's explanations in a file beside its answers, whose formats have no room for them."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from gapcoref.data_prep.core.documents import Document
from gapcoref.data_prep.core.gap import GapExample
from gapcoref.data_prep.formats.reading import REASONS_SUFFIX
from gapcoref.data_prep.formats.writing import BRAT_FOLDER, check_writable
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.errors import InputError, warn
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.data_prep.utilities.text_files import read_bytes, read_text
from gapcoref.eval.evaluation import Explanation, Explanations, RowExplanation
from gapcoref.store.fingerprints import Records, checksum_of


class _Saved(BaseModel):
    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="constants")

    format: Literal[1] = 1
    answers: str
    """This is a checksum of the file that is explained."""
    explanations: dict[str, Explanation | RowExplanation]
    """Each is keyed by a checksum of its name and text, since its offsets mean nothing in another text."""


def path_beside(answers: Path) -> Path:
    return Path(f"{answers}{REASONS_SUFFIX}")


def check_savable(answers: Path) -> None:
    """Refuses a pipe or a folder before the long work, since the answers are read back for a checksum."""
    if answers.suffix.lower() == BRAT_FOLDER or (answers.exists() and not answers.is_file()):
        raise InputError("--explain needs the answers in an ordinary file", answers)
    check_writable(path_beside(answers))


def _answers_checksum(answers: Path) -> str:
    return checksum_of(read_text(answers).split())  # Git and editors change line ends.


def _checksums(records: Records) -> dict[str, str]:
    """Maps names to checksums. Of several rows with one ID, the first is the one that is scored."""

    def named(record: Document | GapExample) -> tuple[str, object]:
        if isinstance(record, Document):
            return record.key, record.words
        return record.id, (record.text, *record.pronoun, *record.a, *record.b)

    return {name: checksum_of((name, text)) for name, text in reversed([named(record) for record in records])}


def save_explanations(answers: Path, records: Records, explanations: Explanations) -> None:
    checksums = _checksums(records)
    by_checksum = {checksums[name]: explanation for name, explanation in explanations.items()}
    saved = _Saved(answers=_answers_checksum(answers), explanations=by_checksum)
    write_text(path_beside(answers), saved.model_dump_json() + "\n")


def saved_explanations(answers: Path, key: Records) -> Explanations:
    """Reads the saved explanations. Those for other answers or texts are left out, with a warning."""
    path = path_beside(answers)
    if not (path.is_file() and answers.is_file()):
        return {}
    try:
        saved = _Saved.model_validate_json(read_bytes(path))
    except ValidationError:
        raise InputError(
            "this is not as `predict --explain` wrote it; delete it, or predict again", path
        ) from None
    if saved.answers != _answers_checksum(answers):
        warn(f"{path} is left out, as {answers.name} has changed since; predict again with --explain")
        return {}
    checksums = _checksums(key)
    found = {name: saved.explanations[own] for name, own in checksums.items() if own in saved.explanations}
    if len(found) < min(len(checksums), len(saved.explanations)):
        noun = "row" if isinstance(key[0], GapExample) else "document"
        warn(f"{path} has no reasons for {counted(len(checksums) - len(found), noun)} as the key has them")
    return found
