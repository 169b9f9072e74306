"""A page has a section for each text: its prose with the mentions marked, beside its entities."""

import html
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.resources import files

from gapcoref.batch.options import Job, JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import OutputPart, output_stream
from gapcoref.data_prep.utilities.messages import without_controls
from gapcoref.data_prep.utilities.pages import script_hash, templates_of
from gapcoref.resolving import display
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.results import Resolution

_FORMS_LISTED = 6
_TEMPLATES = templates_of("gapcoref.batch")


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


def render(record: InputRecord, result: Resolution, _: JobOptions) -> bytes:
    entities = sorted(_entities(result), key=lambda entity: -len(entity[1]))
    template = _TEMPLATES.get_template("section.html")
    shown = {"name": record.name, "unresolved": result.unresolved, "entities": entities}
    return _encoded(template.render(shown, blocks=_blocks(result), hue=display.hue_of))


def _encoded(markup: str) -> bytes:
    return without_controls(markup).encode("utf-8", "replace")


def _blocks(result: Resolution) -> Iterator[tuple[display.ProseBlock, str]]:
    """Each paragraph, heading or turn comes with its HTML."""

    def escaped(text: str, _: int | None) -> str:
        return html.escape(text, quote=False)

    def opening(number: int) -> str:
        return f'<mark data-entity="{number}" style="--hue:{display.hue_of(number)}">'

    for block in display.prose_blocks(result._passage, result.clusters):
        yield block, display.marked(block.text, block.marks, escaped, opening, lambda _: "</mark>")


def _entities(result: Resolution) -> Iterator[tuple[int, Cluster, str, list[str], int]]:
    """Each cluster comes with its number, its name, its other names and the count of its quotes."""
    quotes = Counter(quote.cluster for quote in result.quotes)
    for index, cluster in enumerate(result.clusters):
        name = result.prose(cluster.main)
        forms = Counter(result.prose(mention) for mention in cluster if mention.kind != "pronoun")
        others = [form for form, _ in forms.most_common(_FORMS_LISTED) if form.lower() != name.lower()]
        yield index + 1, cluster, name, others, quotes[index]
