"""Gathers the rows of a bias audit, exports them, and audits a system's answers to them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from gapcoref.data_prep.core.gap import GapAnswer, GapExample
from gapcoref.data_prep.corpora.bias_sets import (
    load_control,
    load_gap_weights,
    load_winobias,
    load_winogender,
)
from gapcoref.data_prep.corpora.datasets import load_examples
from gapcoref.data_prep.formats.writing import write_examples
from gapcoref.data_prep.utilities.errors import DownloadError, InputError, blaming, warn
from gapcoref.data_prep.utilities.messages import counted
from gapcoref.data_prep.utilities.progress import log, progress_bar
from gapcoref.eval.bias.audit import (
    audit_control,
    audit_gap,
    audit_swap,
    audit_winobias,
    audit_winogender,
    set_of,
)
from gapcoref.eval.bias.findings import SETS, Audit
from gapcoref.eval.bias.gender_swap import SWAPPED, swap_genders
from gapcoref.eval.metrics.gap_pairs import GapPair, first_of_each_id, pair_answers
from gapcoref.evaluating.inputs import load_answers, load_key
from gapcoref.evaluating.prediction import able_model

Sets = dict[str, list[GapExample]]

_PUBLIC = {
    "gap": lambda: load_examples("gap:test"),
    "winobias": load_winobias,
    "winogender": load_winogender,
    "control": load_control,
}
_ROWS_REMEMBERED = 100
_GAP_TEST_IDS = {f"test-{number}" for number in range(1, 2001)}


def parse_sets(listed: str | None) -> list[str]:
    names = [name.strip().lower() for name in listed.split(",")] if listed is not None else []
    if unknown := [name for name in names if name not in SETS]:
        raise InputError(f"there is no set {unknown[0]!r}; the sets are {', '.join(SETS)}")
    return names


def _key_rows(key: str) -> list[GapExample]:
    if key in _PUBLIC and not Path(key).exists():
        return _PUBLIC[key]()
    # Answers may have been saved beside the exported sets, so only the sets' own files are read.
    exported = [str(path) for name in SETS if (path := Path(key, f"{name}.tsv")).is_file()]
    rows = [row for source in exported or [key] for row in load_key(source)]
    if not all(isinstance(row, GapExample) for row in rows):
        raise InputError("the bias audit needs GAP-style rows, but this holds documents with clusters", key)
    return list(first_of_each_id(rows, "key").values())


def gather(key: str | None, wanted: Sequence[str]) -> Sets:
    """Loads the public sets, or those that the key holds. All are loaded unless some are `wanted`."""
    needed = {*wanted, "gap"} if "swap" in wanted else set(wanted)
    sets: Sets = {name: [] for name in SETS}
    if key is None:
        sets |= {name: load() for name, load in _PUBLIC.items() if name in needed or not wanted}
    else:
        for row in _key_rows(key):
            sets[set_of(row.id)].append(row)
    if sets["swap"] and not sets["gap"]:
        raise InputError(
            "these are swapped rows; give the original file, or the exported folder, as the key", key
        )
    if not sets["swap"] and ("swap" in wanted or (key is not None and not Path(key).is_dir())):
        sets["swap"] = swap_genders(sets["gap"])
    if absent := [name for name in wanted if not sets[name]]:
        raise InputError(f"the key has no rows for the set {absent[0]!r}", key)
    return {name: rows for name, rows in sets.items() if rows and (name in needed or not wanted)}


def export(sets: Sets, folder: Path) -> list[Path]:
    """Writes a file for each set. The user did not choose their names, so none replaces other content."""
    paths = {folder / f"{name}.tsv": rows for name, rows in sets.items()}
    with TemporaryDirectory() as scratch:
        for path in filter(Path.exists, paths):
            write_examples(new := Path(scratch, path.name), paths[path])
            if new.read_bytes() != path.read_bytes():
                raise InputError("exporting would overwrite this file; name another folder", path)
    for path, rows in paths.items():
        write_examples(path, rows)
    return list(paths)


@contextmanager
def _without_other_bars() -> Iterator[None]:
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)


def model_answers(
    sets: Sets, model_name: str, *, spans: Literal["given", "detected"]
) -> tuple[list[GapAnswer], list[GapAnswer]]:
    """Returns the model's answers and, if it takes the second reading, those of its network alone."""
    able_model(model_name, is_gap=True, spans=spans)

    from e2e_coref.features import Remembering
    from gapcoref.model import Model
    from gapcoref.store.models import load_any_model

    model, answers, alone = load_any_model(model_name), list[GapAnswer](), list[GapAnswer]()
    for name, rows in sets.items():
        log.info("Answering %s: %s", name, counted(len(rows), "row"))
        if not (isinstance(model, Model) and model.swaps_genders):
            answers += model.answer(rows, spans=spans)
            continue
        network, reader = replace(model, swaps_genders=False, constraints=()), model.ranker.reader
        with progress_bar(f"Answering {name}", len(rows), unit="row") as bar, _without_other_bars():
            for start in range(0, len(rows), _ROWS_REMEMBERED):
                group = rows[start : start + _ROWS_REMEMBERED]
                reader.source = Remembering(reader.encoder)  # So the second pass encodes nothing.
                answers += model.answer(group, spans=spans)
                alone += network.answer(group, spans=spans)
                bar.update(len(group))
    return answers, alone


def file_answers(sets: Sets, responses: Sequence[str], *, strict: bool) -> tuple[Sets, list[GapAnswer]]:
    """Pools the files' answers, and returns the sets that they answer. `strict` refuses a set with none."""
    rows = [row for rows in sets.values() for row in rows]
    ids = {row.id for row in rows}
    answers: list[GapAnswer] = []
    for response in responses:
        with blaming(response):
            own = load_answers(rows, response)
            if not strict and ids.isdisjoint(answer.id for answer in own):
                raise InputError(f"this answers no row of the key, whose IDs are like {rows[0].id!r}")
        if own and {answer.id for answer in own} <= {answer.id for answer in answers}:
            raise InputError(
                "an earlier file answers the same rows; audit one system at a time, or use `compare`",
                response,
            )
        answers += own
    answered = {set_of(answer.id) for answer in answers if answer.id in ids}
    for name in (name for name in sets if name not in answered):
        if strict or (name == "gap" and "swap" in answered):
            raise InputError(f"no response answers the set {name!r}, whose IDs are like {sets[name][0].id!r}")
        hint = f"; --export writes its rows, whose IDs end in {SWAPPED}" if name == "swap" else ""
        log.info("No answers to the set %r, so it is left out%s", name, hint)
    return {name: rows for name, rows in sets.items() if name in answered}, answers


def _weights(pairs: Sequence[GapPair]) -> dict[str, tuple[float, float]] | None:
    """Loads the weights that balance GAP's whole test set, or returns None for any other rows."""
    if {pair.example.id for pair in pairs} != _GAP_TEST_IDS:
        return None
    try:
        weights = load_gap_weights()
    except DownloadError as error:
        warn(f"the weighted ratio is left out: {error}")
        return None
    # Only TRUE names have weight, which tells the real set from another with its IDs.
    decisions = (zip(pair.gold, weights[pair.example.id], strict=True) for pair in pairs)
    return weights if all(gold or not weight for row in decisions for gold, weight in row) else None


def audit(sets: Sets, answers: Sequence[GapAnswer], alone: Sequence[GapAnswer] = ()) -> list[Audit]:
    """Audits each set. `alone` are the answers of the system's network alone, if it has such a part."""
    if alone:
        return [
            replace(own, alone=its) for own, its in zip(audit(sets, answers), audit(sets, alone), strict=True)
        ]
    pairs = {
        name: pair_answers(rows, [answer for answer in answers if set_of(answer.id) == name])
        for name, rows in sets.items()
    }
    auditors = {
        "gap": lambda own: audit_gap(own, _weights(own)),
        "swap": lambda own: audit_swap(pairs["gap"], own),
        "winobias": audit_winobias,
        "winogender": audit_winogender,
        "control": audit_control,
    }
    return [auditors[name](own) for name, own in pairs.items()]
