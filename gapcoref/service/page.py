"""The page at `/` is a form above the section that `resolve -o X.html` writes for a text."""

import re
from collections.abc import Mapping
from importlib.resources import files

from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.batch.writers import html
from gapcoref.data_prep.utilities.messages import without_controls
from gapcoref.data_prep.utilities.pages import script_hash, templates_of
from gapcoref.resolving.results import Resolution

_TEMPLATES = templates_of("gapcoref.service")


def _joined(suffix: str) -> str:
    parts = (
        files("gapcoref.batch") / f"templates/text{suffix}",
        files(__package__) / f"templates/form{suffix}",
    )
    return "".join(part.read_text("utf-8") for part in parts)


_SCRIPT, _STYLE = _joined(".js"), _joined(".css")


def switches_of(options: JobOptions, helps: Mapping[str, str]) -> dict[str, str]:
    """Each flag of rewriting becomes a checkbox, labelled with its help less the "With --rewrite,"."""
    flags = (name for name, default in options.for_rewrite.items() if default is False)
    return {name: re.sub(r"^With [^,]*, (also )?", "", helps[name]).rstrip(".") for name in flags}


def page_of(
    model: str, switches: Mapping[str, str], form: Mapping[str, str], *, results: str = "", error: str = ""
) -> str:
    """The form is filled in as it was sent."""
    return _TEMPLATES.get_template("form.html").render(
        title="gapcoref",
        style=_STYLE,
        script=_SCRIPT,
        script_hash=script_hash(_SCRIPT),
        model=model,
        switches=switches,
        form=form,
        results=results,
        error=error,
    )


def render(record: InputRecord, result: Resolution, options: JobOptions) -> bytes:
    """A text's entities are followed by its speakers and its rewrite."""
    rest = _TEMPLATES.get_template("results.html").render(
        result=result, edits=result.edits(**options.for_rewrite)
    )
    return html.render(record, result, options) + without_controls(rest).encode()
