"""A text with its mentions marked, for a terminal or a notebook."""

import html
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from gapcoref.data_prep.wording import without_controls
from gapcoref.resolving.mentions import Cluster

_TERMINAL_COLOURS = (36, 35, 32, 33, 34, 31, 96, 95, 92, 93, 94, 91)
_FORMS_LISTED = 12
_NOTEBOOK_CHARACTERS = 50_000


def for_terminal(text: str, clusters: Sequence[Cluster], *, colour: bool) -> str:
    """Brackets and numbers carry the meaning, so nothing is lost without colour."""

    def paint(part: str, number: int | None) -> str:
        part = without_controls(part)
        if not colour or number is None or not part:
            return part
        return f"\x1b[{_TERMINAL_COLOURS[(number - 1) % len(_TERMINAL_COLOURS)]}m{part}\x1b[0m"

    marked = _marked(text, clusters, paint, lambda n: paint("[", n), lambda n: paint(f"]{n}", n))
    legend = [paint(f"{number}  {_summary(c)}", number) for number, c in enumerate(clusters, 1)]
    return "\n".join([marked.rstrip(), "", *(legend or ["No clusters."])]).lstrip("\n")


def for_notebook(text: str, clusters: Sequence[Cluster]) -> str:
    def opening(number: int) -> str:
        title = html.escape(_one_line(clusters[number - 1].main.text))
        style = (
            f"background:hsla({number * 137 % 360},75%,55%,.3);color:inherit;border-radius:3px;padding:0 2px"
        )
        return f'<mark title="{title}" style="{style}">'

    shown = text[:_NOTEBOOK_CHARACTERS]
    body = _marked(shown, clusters, lambda part, _: html.escape(part), opening, "<sub>{}</sub></mark>".format)
    if shown != text:
        body += f"\n<em>… and {len(text) - len(shown):,} more characters</em>"
    # The classes keep a notebook from reading dollar signs as mathematics.
    attributes = 'class="tex2jax_ignore mathjax_ignore" style="white-space:pre-wrap;line-height:1.8"'
    return f"<div {attributes}>{body}</div>"


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _summary(cluster: Cluster) -> str:
    forms = Counter(_one_line(mention.text) for mention in cluster)
    listed = [form if count == 1 else f"{form} ×{count}" for form, count in forms.most_common(_FORMS_LISTED)]
    return f"{_one_line(cluster.main.text)}: {', '.join(listed)}{', …' if len(forms) > _FORMS_LISTED else ''}"


def _marked(
    text: str,
    clusters: Sequence[Cluster],
    plain: Callable[[str, int | None], str],
    opening: Callable[[int], str],
    closing: Callable[[int], str],
) -> str:
    """`plain` is given each stretch of text with the number of the innermost cluster around it."""
    waiting = sorted(
        ((m.start, m.end, n) for n, cluster in enumerate(clusters, 1) for m in cluster if m.end <= len(text)),
        key=lambda mark: (-mark[0], mark[1]),
    )
    cuts = sorted({0, len(text), *(offset for mark in waiting for offset in mark[:2])})
    parts, inside = [], []
    for start, end in pairwise(cuts):
        while waiting and waiting[-1][0] == start:
            inside.append(waiting.pop())
            parts.append(opening(inside[-1][2]))
        parts.append(plain(text[start:end], inside[-1][2] if inside else None))
        while inside and inside[-1][1] <= end:
            parts.append(closing(inside.pop()[2]))
    return "".join(parts)
