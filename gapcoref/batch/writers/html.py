"""A page has a section for each text: its prose with mentions and quotations marked, beside its entities."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from typing import NamedTuple

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, output_stream
from gapcoref.data_prep.utilities.messages import without_controls
from gapcoref.data_prep.utilities.pages import script_hash, templates_of
from gapcoref.resolving import display
from gapcoref.resolving.characters import with_lone_speakers
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.results import Resolution

_FORMS_LISTED = 6
_TEMPLATES = templates_of("gapcoref.batch")


class _Entity(NamedTuple):
    cluster: Cluster
    name: str
    pronouns: tuple[str, ...]
    names: list[str]
    """The filter searches these."""
    others: list[str]
    """These other names and descriptions are shown."""
    quotes: int


def write(parts: Iterable[OutputPart], job: Job) -> None:
    folder = files("gapcoref.batch") / "templates"
    script, style = ((folder / name).read_text("utf-8") for name in ("text.js", "text.css"))
    page = _TEMPLATES.get_template("text.html").generate(
        title=job.out.stem if job.out else "",
        sections=(part.data.decode() for part in parts),
        style=style,
        script=script,
        script_hash=script_hash(script),
    )
    with output_stream(job.out) as stream:
        stream.writelines(map(_encoded, page))


def render(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    entities = dict(_entities(result, only_characters=options.characters))
    listed = sorted(entities.items(), key=lambda pair: -len(pair[1].cluster) - pair[1].quotes)
    template = _TEMPLATES.get_template("section.html")
    shown = {"name": record.name, "unresolved": result.unresolved, "entities": listed}
    return _encoded(template.render(shown, blocks=_blocks(result, entities), hue=display.hue_of))


def _encoded(markup: str) -> bytes:
    return without_controls(markup).encode("utf-8", "replace")


def _blocks(result: Resolution, entities: Mapping[int, _Entity]) -> Iterator[tuple[display.ProseBlock, str]]:
    """Each paragraph, heading or turn comes with its HTML. Quotations are marked by negative numbers."""
    numbers = {own.cluster.main: number for number, own in entities.items()}
    speakers = {-n: numbers[own.speaker.main] for n, own in enumerate(result.quotes, 1) if own.speaker}
    marks = [(own.start, own.end, number) for number, entity in entities.items() for own in entity.cluster]
    marks += [(own.start, own.end, -n) for n, own in enumerate(result.quotes, 1) if own.speaker]
    begun = set()

    def escaped(text: str, _: int | None) -> str:
        return html.escape(text, quote=False)

    def opening(number: int) -> str:
        entity = speakers.get(number, number)
        attributes = f'data-entity="{entity}" style="--hue:{display.hue_of(entity)}"'
        if number < 0 and number not in begun:  # A speech of several paragraphs is labelled and counted once.
            attributes += f' data-speaker="{html.escape(entities[entity].name)}"'
            begun.add(number)
        return f"<q {attributes}>" if number < 0 else f"<mark {attributes}>"

    def closing(number: int) -> str:
        return "</q>" if number < 0 else "</mark>"

    for block in display.prose_blocks(result._passage, marks):
        yield block, display.marked(block.text, block.marks, escaped, opening, closing)


def _entities(result: Resolution, *, only_characters: bool) -> Iterator[tuple[int, _Entity]]:
    """Each comes with its number. A character is shown as the cast has it."""
    quotes = Counter(quote.speaker.main for quote in result.quotes if quote.speaker)
    cast = {own.cluster: own for own in result.characters}
    for index, cluster in enumerate(with_lone_speakers(result.clusters, result.quotes)):
        forms = Counter(result.prose(mention) for mention in cluster if mention.kind != "pronoun")
        if character := cast.get(index):
            name, names, pronouns = character.name, list(character.aliases), character.pronouns
        elif only_characters and not quotes[cluster.main]:
            continue
        else:
            name, pronouns = result.prose(cluster.main), cluster.pronouns
            names = sorted({result.prose(mention) for mention in cluster if mention.kind == "name"})
        others = [form for form, _ in forms.most_common(_FORMS_LISTED) if form.lower() != name.lower()]
        shown = names if character and cluster.main.kind == "name" else others
        yield index + 1, _Entity(cluster, name, pronouns, [name, *names], shown, quotes[cluster.main])
