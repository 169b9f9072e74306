"""Notes the tags of HTML, by turbohtml's tokenizer, which follows the WHATWG standard as browsers do."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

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
_UNSEEN = word_set("script style template svg noscript iframe noembed noframes")
_CODE = word_set("code kbd samp tt var")
_APART = word_set("sup img input label")
"""Inline, but no part of the word beside them."""
_NEED_NO_END = word_set("br hr p li td th tr")
_SWALLOWS = _UNSEEN | word_set("title textarea xmp plaintext")
"""After one of these, everything up to its end tag is hidden, or is no longer markup."""

_NAMES = "|".join(sorted(_SWALLOWS))
_SWALLOWING = re.compile(rf"<({_NAMES})\b[^<>]*+>((?:(?!</?\1\b).)*+)</\1\s*+>", re.IGNORECASE | re.DOTALL)
_EMPTY = re.compile(rf"</>|<(?:{_NAMES})\b[^<>]*/>", re.IGNORECASE)
"""The tokenizer passes over the first in silence, and does not know that XHTML may close a script so."""
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_CANDIDATE = re.compile(
    r"""\\[\\<] | <(?: /? (?P<name>[a-z][\w:-]*+)
             (?P<attributes>(?:[\s/]*+ [^\s<>"'=/]++ (?:\s*+=\s*+ (?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?+ ){0,60}+)
             ["'\s]*+ (?P<empty>/?) >
           | !-- (?P<comment>(?:(?!<!--|-->).)*+) --> | (?:!doctype|\?xml)[^<>]*+> )?""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*+>", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[ \t]*+\n")


def mark_html(marks: Marks, text: str) -> None:
    """`text` is that of `marks`, with anything blanked that is no tag or character reference."""
    # By name, where each element starts that has not ended, and whether a browser hides it.
    opened: defaultdict[str, list[tuple[int, bool]]] = defaultdict(list)
    unseen: list[tuple[int, int, bool]] = []
    last_code = end = -1
    for kind, token, start, end in _tokens(text):
        tag = token.tag
        if kind == "CHARACTER_REFERENCE" and token.data != token.source:
            # Of "&notes", a browser decodes "&not". Only a name that ends in ";" may give two characters.
            rest = 0 if token.source.endswith(";") else len(token.data) - 1
            marks.references[start] = end - rest, token.data[0]
        elif kind in ("COMMENT", "DOCTYPE", "PROCESSING_INSTRUCTION"):
            marks.hide(start, end)
        elif tag:
            is_apart = tag in _APART or text.endswith("</a><a", 0, start + 2)
            marks.hide(start, end, LINE if tag in _BLOCKS or tag == "br" else SPACE if is_apart else SILENT)
        if kind == "START_TAG":
            if tag in _BLOCKS:
                marks.breaks.append(Break(start, *_KINDS.get(tag, (None, 0))))
            if tag == "tr":
                marks.rows.append(start)
            last_code = start if tag in _CODE else last_code
            if not token.self_closing:
                opened[tag].append((start, _is_unseen(token)))
        elif kind == "END_TAG":
            if tag in _BLOCKS:
                marks.breaks.append(Break(end, "paragraph" if tag in _KINDS else None))
            if not opened[tag]:
                continue
            first, is_unseen = opened[tag].pop()
            is_code = tag in ("script", "style")
            if tag == "pre" and not opened[tag]:
                is_code = last_code > first or looks_like_code(marks.text[first:end].partition(">")[2])
            if is_unseen or is_code:
                while unseen and unseen[-1][0] > first:
                    unseen.pop()
                unseen.append((first, end, is_code))
            elif tag not in _BLOCKS:
                marks.inline.append(TextSpan(first, end))
                marks.code += [TextSpan(first, end)] * (tag in _CODE)
    # A page may be cut short, in a tag or in a script.
    marks.hide(max(end, 0), len(text))
    unseen += [(first, len(text), True) for tag in ("script", "style") for first, _ in opened[tag][:1]]
    for first, end, is_code in unseen:
        if is_code:
            marks.hide_code_block(first, end)
        else:
            marks.hide(first, end, SPACE)


def _tokens(text: str) -> Iterator[tuple[str, Any, int, int]]:
    """The kind, start and end of each token. On one line, the tokenizer's column is an offset."""
    from turbohtml import tokenize  # Most texts have no tag, and need not wait for the import.

    text = _EMPTY.sub(lambda tag: "<!".ljust(len(tag[0]) - 1) + ">", re.sub(r"[\r\n]", " ", text))
    for token in tokenize(text, capture_source=True, resolve_references=False):
        yield token.type.name, token, token.col, token.col + len(token.source or token.data or "")


def _is_unseen(token: Any) -> bool:
    is_hidden = token.attr("hidden") in ("", "hidden") or _NOT_DISPLAYED.search(token.attr("style") or "")
    # A script shows a page that hides all of itself.
    return token.tag in _UNSEEN or (bool(is_hidden) and token.tag not in ("html", "body"))


def with_tags_only(text: str, *, is_sure: bool) -> str:
    """For HTML among prose or Markdown. Blanks each "<" that is no tag beyond doubt, and every "&"."""
    closed = {name.lower() for name in _END_TAG.findall(text)} | _NEED_NO_END
    # "Add a <script> tag" only names one, even if a later sentence names "</script>".
    whole = [own for own in _SWALLOWING.finditer(text) if _holds_no_prose(own, text)]
    starts, ends = {own.start() for own in whole}, {own.end() for own in whole}

    def is_tag(found: re.Match[str]) -> bool:
        name, attributes = (found["name"] or "").lower(), (found["attributes"] or "").split()
        if found["comment"]:
            return _stands_alone(found, text) or not _BLANK_LINE.search(found["comment"])
        if not name:
            return len(found[0]) > 2
        if name in _SWALLOWS and not found["empty"]:
            return found.start() in starts or found.end() in ends
        if is_sure or not attributes:
            return is_sure or bool(found["empty"]) or name in closed
        # Neither "a<b and c>d" nor "<your name>" is one, and no apostrophe may carry one over a paragraph.
        has_a_value = re.match(r"[\s/]*+[^\s=]++\s*+=", found["attributes"]) is not None
        is_switch = name in closed and len(name) > 1 and (len(attributes) == 1 or "=" in attributes[1])
        return (has_a_value or is_switch) and not _BLANK_LINE.search(found[0])

    tags_only = _CANDIDATE.sub(lambda found: found[0] if is_tag(found) else found[0].replace("<", " "), text)
    return tags_only.replace("&", " ")


def _holds_no_prose(element: re.Match[str], text: str) -> bool:
    content = element[2].lstrip(" \t")
    is_laid_out = _stands_alone(element, text) and (content.startswith("\n") or "\n" not in content)
    is_seen = element[1].lower() not in _UNSEEN and "\n" not in content
    return is_laid_out or is_seen or content.lstrip().startswith("<") or looks_like_code(content)


def _stands_alone(found: re.Match[str], text: str) -> bool:
    """Whether only other tags share its first and last lines."""
    before, after = text[max(0, found.start() - 80) : found.start()], text[found.end() : found.end() + 80]
    return before.rstrip(" \t")[-1:] in "\n>" and after.lstrip(" \t")[:1] in "\n<"
