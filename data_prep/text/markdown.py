"""Notes the marks of Markdown, by pulldown-cmark, and the HTML and template tags among them.

The parser reads a stand-in: ASCII of the text's length, so that its byte offsets are the text's own, and
without whatever it would misread.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from pyromark import Options, events_with_range

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.text.blocks import BlockKind
from gapcoref.data_prep.text.html_tags import mark_html, with_tags_only
from gapcoref.data_prep.text.marks import (
    LINE,
    PROSE,
    SILENT,
    SPACE,
    Break,
    Marks,
    looks_like_code,
    with_line_feeds,
)

_OPTIONS = (
    Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_TASKLISTS
)
_KINDS: dict[str, BlockKind] = {"Heading": "heading", "Item": "item", "TableCell": "cell"}
_EMPHASIS = ("Emphasis", "Strong", "Strikethrough")

_FRONT_MATTER = re.compile(
    r"\s*+(---|\+\+\+) *\n *\n?(?:#.*\n)*+[a-z_][\w-]* ?[:=](?s:.*?)\n(?:\1|\.\.\.) *(?=\n|\Z)"
)
_SETTING = re.compile(r"^[a-z_][\w-]* ?[:=]", re.MULTILINE)
_OPENS_PROSE = re.compile(r"^[A-Z][\w'-]*+,? \w", re.MULTILINE)
_TEMPLATE = re.compile(
    r"""\{%[^{}]*%\} | \{\{[<%][^{}]*\}\} | \{:[^{}\n]*\} | \{[#.][a-z][\w .\#-]*\}
      | (?P<value>\{\{[^{}|\n]*\}\}) | \{\{[^{}]*\}\}""",
    re.VERBOSE,
)
"""Liquid's and Hugo's tags, and kramdown's and pandoc's attributes."""
_ADDRESS = re.compile(r"[/#]|\w[.:]\w|^$")
_INDENT = re.compile(r"(\A|\n)([ \t]+)")
_MARKER = re.compile(r"(?:(?P<number>\d{1,9})[.)]|[-+*]|(?P<hashes>#{1,6}))(?=\s|$)|>|(?:--|==?)(?=\s*$)")
_DEFINITION = re.compile(r"^\[(?!\^)[^\]\n]+\]:\s*(\S*)", re.MULTILINE)
_NO_AUTOLINK = re.compile(r"<(?![\w.+-]+(?:://|@)[^\s<>]+>)")
_HUGE_TABLE = re.compile(r"^(?:[ \t:>-]*+\|){50}", re.MULTILINE)
"""The parser fills every short row up with cells, so a few kilobytes could make a million."""
_OPENING_FENCE = re.compile(r"```++[\w+#-]*+ *$(?!(?s:.*)```)", re.MULTILINE)
"""Of a block that is never closed."""
_ODD_INDENT = re.compile(r"^([ \t]*+)[^\S\n]", re.MULTILINE)
_LOST_CELL = re.compile(r"(?<=\|)[^|\w]*+\w[^|]*+")
"""The parser drops the cells of a row that has more than the header."""
_INKED = re.compile(r"\S(?:.*\S)?")


def mark_markdown(marks: Marks, *, is_sure: bool) -> None:
    """Unless it `is_sure`, a mark that could be part of plain prose is left there."""
    text = _in_ascii(marks.text)
    front_matter = _FRONT_MATTER.match(text)
    # Prose too may stand between two rules, and begin with "note:".
    if front_matter and len(_SETTING.findall(front_matter[0])) > len(_OPENS_PROSE.findall(front_matter[0])):
        marks.hide(*front_matter.span(), LINE)
        marks.breaks.append(Break(front_matter.end()))
    # Code comes first, since a tag inside it is no tag.
    without_code = bytearray(_stand_in(text, marks), "ascii")
    doubtful: list[TextSpan] = []
    for name, detail, start, end in _events(without_code.decode()):
        if name == "CodeBlock" and (is_sure or _is_fenced_code(text[start:end], detail)):
            marks.hide_code_block(start, end)
        elif name == "CodeBlock":
            if fence := _OPENING_FENCE.match(text, start, end):
                marks.hide(start, start := fence.end(), LINE)
            if not _may_be_code(text[start:end]):
                continue
            doubtful += [TextSpan(*line.span()) for line in _INKED.finditer(text, start, end)]
        elif name != "Code" or not (is_sure or _is_inline_code(text, start, end)):
            continue
        without_code[start:end] = b" " * (end - start)
    if doubtful:  # Such a block is read as inline code is: the model sees its words, and none is a mark.
        marks.code += doubtful
        letters = bytearray(text, "ascii")
        for start, end in doubtful:
            letters[start:end] = b"x" * (end - start)
        text = letters.decode()
    for found in _TEMPLATE.finditer(without_code.decode()):
        # A bare value in running text, as in "Dear {{ name }}", stands for a word.
        is_a_word = found["value"] and not text.endswith(("](", '="', "]: "), 0, found.start())
        if not is_a_word and not re.search(r"\n[ \t]*+\n", found[0]):
            marks.hide(*found.span())
            without_code[slice(*found.span())] = b"_" * len(found[0])
    if b"<" in without_code:
        mark_html(marks, with_tags_only(without_code.decode(), is_sure=is_sure))
    # With code out of the way indents mean nothing, so they move to the end of the line before.
    text = _INDENT.sub(lambda m: m[2] + m[1] if m[1] else "\n" * len(m[2]), _stand_in(text, marks))
    text = _NO_AUTOLINK.sub(";", text)
    _mark_events(marks, text if is_sure else _without_false_marks(text), is_sure)


def _in_ascii(text: str) -> str:
    def alike(character: str) -> str:
        if character.isspace():
            return " "
        return "x" if unicodedata.category(character)[0] in "LMN" else ";"

    text = _ODD_INDENT.sub(r"\1;", with_line_feeds(text))  # A space that does not break indents nothing.
    text = text.translate({ord(c): alike(c) for c in set(text) if not (" " <= c <= "~" or c in "\t\n")})
    return _HUGE_TABLE.sub(lambda rule: rule[0].replace("|", ";"), text)


def _stand_in(text: str, marks: Marks) -> str:
    """A slash is neither a word nor a mark, and can be a link's address."""
    parts = (
        text[start:end] if role == PROSE else ("\n" if role == LINE else "/") * (end - start)
        for start, end, role in marks.runs()
    )
    return "".join(parts)


def _events(text: str) -> Iterator[tuple[str, Any, int, int]]:
    """The name, details, start and end of each element."""
    event: Any
    for event, place in events_with_range(text, options=_OPTIONS):
        name, detail = _named(event)
        if name != "End":
            yield *(_named(detail) if name == "Start" else (name, detail)), place["start"], place["end"]


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def _is_fenced_code(block: str, kind: Any) -> bool:
    """A fence that is never closed would hide all that follows, and rows of tildes may part scenes."""
    if kind == "Indented" or not block.rstrip().endswith(block.lstrip()[:3]) or "\n" not in block.strip():
        return False
    names_a_language = re.fullmatch(r"[a-z][\w+#-]*", kind["Fenced"])
    return bool("```" in block[:6] or names_a_language) or looks_like_code(block.strip("~ \n"))


def _may_be_code(block: str) -> bool:
    """Of a block that is indented, as prose and HTML are too, or whose fence is not closed."""
    return not block.startswith("<") and "```" not in block and looks_like_code(block)


def _is_inline_code(text: str, start: int, end: int) -> bool:
    """`This' is an old way to quote, and some people type "Ann`s" for want of an apostrophe."""
    inner = text[start:end].strip("`")
    is_a_quotation = "'" in inner and inner[-1].isspace() and not inner[0].isspace()
    return not is_a_quotation and not (text[start - 1 : start].isalnum() and " " in inner)


def _without_false_marks(text: str) -> str:
    """Wrapping can put a dash or a number first on a line, and "[Ann]: Hello" defines no link."""
    lines = text.split("\n")
    markers = [*map(_MARKER.match, lines), None]
    numbers, in_list = {0}, False
    for index, (line, marker) in enumerate(zip(lines, markers, strict=False)):
        before = lines[index - 1].rstrip() if index else ""
        in_list = in_list and bool(before)
        if not marker:
            continue
        following = markers[index + 1]
        has_sibling = following and following[0][-1] == marker[0][-1]
        runs_on = before and not (in_list or has_sibling or before.endswith(tuple(".:!?*|=-/")))
        is_heading = marker["hashes"] and not line[marker.end() :].lstrip()[:1].islower()
        number = int(marker["number"] or 0)
        is_counted = not numbers.isdisjoint((number - 1, number)) or any(
            later and later["number"] == str(number + 1) for later in markers[index + 1 : index + 3]
        )
        if (runs_on and not is_heading) or not is_counted:
            lines[index] = ";" * marker.end() + line[marker.end() :]
        else:
            in_list = True
            numbers.add(number)
    return _DEFINITION.sub(lambda m: m[0] if _ADDRESS.search(m[1]) else ";" + m[0][1:], "\n".join(lines))


def _mark_events(marks: Marks, text: str, is_sure: bool) -> None:
    """The parser names the prose, and what lies between is markup."""
    shown = bytearray(len(text))
    whole: list[tuple[int, int]] = []
    skip_to = 0

    def show(start: int, end: int) -> None:
        shown[start:end] = b"\1" * (end - start)

    for name, detail, start, end in _events(text):
        if start < skip_to:
            continue
        if name in ("Text", "SoftBreak"):
            show(start, end)
        elif name in (*_EMPHASIS, "Link", "Image") and not is_sure and _may_be_prose(detail, text, start):
            show(start, skip_to := end)
        elif name in ("Image", "FootnoteReference", "TaskListMarker"):
            whole.append((start, skip_to := end))
        elif name == "CodeBlock":
            skip_to = end
            if is_sure or _is_fenced_code(text[start:end], detail):
                marks.hide_code_block(start, end)
            show(start, end)
        elif name == "Code" and not (is_sure or _is_inline_code(text, start, end)):
            show(start, end)
        elif name == "Code":
            show(start + (ticks := (end - start - len(text[start:end].strip("`"))) // 2), end - ticks)
            marks.code.append(TextSpan(start, end))
            marks.inline.append(TextSpan(start, end))
        elif name in (*_EMPHASIS, "Link"):
            marks.inline.append(TextSpan(start, end))
            if name == "Link" and detail["link_type"] in ("Collapsed", "Shortcut"):
                marks.link_labels.append(TextSpan(start, end))
        elif name in ("TableHead", "TableRow"):
            marks.rows.append(start)
        elif name in _KINDS:
            level = int(str(detail["level"])[-1]) if name == "Heading" else 0
            marks.breaks += [Break(start, _KINDS[name], level), Break(end, "paragraph")]
        elif name in ("BlockQuote", "Rule", "FootnoteDefinition"):
            marks.breaks += [Break(start), Break(end)]
    for gap in re.finditer(rb"\x00+", shown):
        _hide_gap(marks, text, *gap.span())
    for start, end in whole:
        marks.hide(start, end, SPACE)


def _may_be_prose(link: Any, text: str, start: int) -> bool:
    """As "2*3*4" and "[sic](really)" are."""
    if link:
        return link["link_type"] == "Inline" and not _ADDRESS.search(link["dest_url"])
    return text[start - 1 : start].isalnum() and text[start : start + 4].lstrip("*_~")[:1].isalnum()


def _hide_gap(marks: Marks, text: str, start: int, end: int) -> None:
    """White space at its edges stays as it is, and so do the ends of lines."""
    for line in _INKED.finditer(text, start, end):
        if marks.roles[line.start()] != LINE:
            cells = _LOST_CELL.finditer(text, *line.span())
            edges = [line.start(), *(at for cell in cells for at in cell.span()), line.end()]
            for first, stop in zip(edges[::2], edges[1::2], strict=True):
                marks.hide(first, stop, SPACE if edges[2:] else SILENT)
