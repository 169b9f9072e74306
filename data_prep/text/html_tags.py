"""Notes the tags of HTML, by Python's own parser."""

import re
from collections import defaultdict
from html.parser import HTMLParser

from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.english.words import word_set
from gapcoref.data_prep.text.blocks import BlockKind
from gapcoref.data_prep.text.marks import LINE, SILENT, SPACE, Break, Marks, looks_like_code

_KINDS: dict[str, tuple[BlockKind, int]] = {
    **{f"h{level}": ("heading", level) for level in range(1, 7)},
    "title": ("heading", 1),
    **dict.fromkeys(("li", "dt", "dd", "option"), ("item", 0)),
    **dict.fromkeys(("td", "th"), ("cell", 0)),
}
_BLOCKS = _KINDS.keys() | word_set(
    "address article aside blockquote body button caption center details dialog div dl fieldset figcaption "
    "figure footer form head header hr html legend main menu nav ol p pre section select summary table tbody "
    "textarea tfoot thead tr ul"
)
_UNSEEN = word_set("script style template svg noscript iframe")
_CODE = word_set("code kbd samp tt var")
_APART = word_set("sup img input label")
"""Inline, but no part of the word beside them."""
_NEED_NO_END = word_set("br hr p li td th tr")

_CANDIDATE = re.compile(
    r"""<(?: (?P<slash>/?) (?P<name>[a-z][\w:-]*+)
             (?P<attributes>(?:[\s/]*+ [^\s<>"'=/]++ (?:\s*+=\s*+ (?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+ ){0,60}+)
             ["'\s]*+ (?P<empty>/?) >
           | (?P<comment>!--) | (?:!doctype|\?xml)[^<>]*+> )?""",
    re.VERBOSE | re.IGNORECASE,
)
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*+>", re.IGNORECASE)


def mark_html(marks: Marks, text: str, *, is_sure: bool) -> None:
    """`text` is that of `marks`, with anything blanked that cannot hold a tag."""
    parser = _Parser(marks, _with_tags_only(text, is_sure))
    parser.feed(parser.text)
    parser.finish()


def _with_tags_only(text: str, is_sure: bool) -> str:
    """Blanks each other "<". The parser would lose the words after it, and take quadratic time over many."""
    closed = {name.lower() for name in _END_TAG.findall(text)} | _NEED_NO_END
    last_comment_end = text.rfind("-->")

    def is_tag(found: re.Match[str]) -> bool:
        if found["comment"]:
            return found.end() <= last_comment_end
        if is_sure or not found["name"]:
            return len(found[0]) > 1
        # Neither "a<b and c>d" nor "<your name>" is one.
        if found["attributes"]:
            return "=" in found["attributes"] or (found["name"].lower() in closed and len(found["name"]) > 1)
        return bool(found["empty"]) or found["name"].lower() in closed

    tags_only = _CANDIDATE.sub(lambda found: found[0] if is_tag(found) else found[0].replace("<", " "), text)
    # On one line, the parser's column is an offset. Entities are decoded later, with Markdown's.
    return tags_only.replace("\n", " ").replace("&", " ")


class _Parser(HTMLParser):
    def __init__(self, marks: Marks, text: str):
        super().__init__()
        self.text, self._marks = text, marks
        self._open: defaultdict[str, list[int]] = defaultdict(list)
        """Where each element starts that has not ended, by name."""
        self._unseen = ""
        self._last_code = -1

    def handle_starttag(self, tag: str, attrs: object) -> None:
        start = self._start_tag(tag)
        if not self._unseen or tag == self._unseen:
            self._open[tag].append(start)
            self._unseen = tag if tag in _UNSEEN else ""
            self._last_code = start if tag in _CODE else self._last_code

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._start_tag(tag)

    def handle_endtag(self, tag: str) -> None:
        start, end = self._extent()
        if self._unseen not in ("", tag):
            return
        self._hide_tag(tag, start, end)
        if tag in _BLOCKS:
            self._marks.breaks.append(Break(end, "paragraph" if tag in _KINDS else None))
        if not self._open[tag]:
            return
        opened = self._open[tag].pop()
        if tag in _UNSEEN or tag == "pre":
            if not self._open[tag]:
                self._end_outermost(tag, opened, end)
        elif tag not in _BLOCKS:
            self._marks.inline.append(TextSpan(opened, end))
            if tag in _CODE:
                self._marks.code.append(TextSpan(opened, end))

    def handle_comment(self, data: str) -> None:
        self._marks.hide(*self._extent(len("<!--") + len(data)))

    def handle_decl(self, decl: str) -> None:
        self._marks.hide(*self._extent())

    def handle_pi(self, data: str) -> None:
        self._marks.hide(*self._extent())

    def finish(self) -> None:
        self.close()
        if self._unseen in ("script", "style"):  # A page that was cut short.
            self._marks.hide_code_block(self._open[self._unseen][0], len(self.text))

    def _start_tag(self, tag: str) -> int:
        start = self.getpos()[1]
        if not self._unseen:
            self._hide_tag(tag, start, start + len(self.get_starttag_text() or ""))
            if tag in _BLOCKS:
                self._marks.breaks.append(Break(start, *_KINDS.get(tag, (None, 0))))
        return start

    def _end_outermost(self, tag: str, start: int, end: int) -> None:
        self._unseen = ""
        if tag in ("script", "style"):
            self._marks.hide_code_block(start, end)
        elif tag != "pre":
            self._marks.hide(start, end, SPACE)
        elif self._last_code > start or looks_like_code(self._marks.text[start:end].partition(">")[2]):
            self._marks.hide_code_block(start, end)

    def _hide_tag(self, tag: str, start: int, end: int) -> None:
        is_apart = tag in _APART or self.text.endswith("</a><a", 0, start + 2)
        role = LINE if tag in _BLOCKS or tag == "br" else SPACE if is_apart else SILENT
        self._marks.hide(start, end, role)

    def _extent(self, known_length: int = 0) -> tuple[int, int]:
        start = self.getpos()[1]
        return start, self.text.find(">", start + known_length) + 1 or len(self.text)
