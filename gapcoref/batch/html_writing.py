"""Writes answers as one page: each text's prose with its mentions marked, beside a list of its entities."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any, NamedTuple

from gapcoref.batch.answers import Answer, Options
from gapcoref.batch.saved_answers import name_of, result_of
from gapcoref.data_prep.pages import script_hash, templates_of
from gapcoref.data_prep.wording import without_controls
from gapcoref.resolving import display
from gapcoref.resolving.results import Resolution

_FORMS_LISTED = 6


class _Entity(NamedTuple):
    number: int
    name: str
    type: str | None
    pronouns: tuple[str, ...]
    other_names: list[str]
    mentions: int
    quotes: int


def save_html(options: Options, title: str, answers: Iterable[Answer], output: Any) -> None:
    script, style = (
        files(__package__).joinpath("templates", name).read_text("utf-8") for name in ("text.js", "text.css")
    )
    results = ((answer, result_of(answer, options)) for answer in answers)
    parts = (
        templates_of(__package__)
        .get_template("text.html")
        .generate(
            title=title,
            texts=(
                (name_of(answer, result), _blocks(result), _entities(result)) for answer, result in results
            ),
            hue=display.hue_of,
            style=style,
            script=script,
            script_hash=script_hash(script),
        )
    )
    for part in parts:
        output.write(without_controls(part).encode("utf-8", "replace"))


def _blocks(result: Resolution) -> Iterator[tuple[str, int, str, str]]:
    """Each one's kind, level, speaker if the text does not name them, and HTML."""

    def opening(number: int) -> str:
        return f'<mark data-entity="{number}" style="--hue:{display.hue_of(number)}">'

    for block in display.prose_blocks(result._passage, result.clusters):
        marked = display.marked(block.text, block.marks, _escaped, opening, lambda _: "</mark>")
        yield block.kind, block.level, block.speaker, marked


def _escaped(text: str, _: int | None) -> str:
    return html.escape(text, quote=False)


def _entities(result: Resolution) -> list[_Entity]:
    """The most mentioned first."""
    quotes = Counter(quote.cluster for quote in result.quotes)
    entities = []
    for index, cluster in enumerate(result.clusters):
        name = result.prose(cluster.main)
        forms = Counter(result.prose(mention) for mention in cluster if mention.kind != "pronoun")
        others = [form for form, _ in forms.most_common(_FORMS_LISTED) if form.lower() != name.lower()]
        entities.append(
            _Entity(index + 1, name, cluster.type, cluster.pronouns, others, len(cluster), quotes[index])
        )
    return sorted(entities, key=lambda entity: -entity.mentions)
