"""Finds code and addresses by their look, for texts whose layout was not read or does not mark them."""

import re
from collections.abc import Iterator

_NOT_PROSE = re.compile(
    r"""
      ^[ \t>]*(?P<fence>`{3,}+|~{3,}+)[^`\n]*$ (?s:.*?) (?:^[ \t>]*(?P=fence)[`~]*[ \t\r]*$|\Z)
    | <(?P<tag>code|pre|script|style|tt|kbd|samp)\b (?s:(?!</?(?P=tag)\b).)*+ </(?P=tag)\s*>
    | </?[a-z][\w:-]*(?:\s+[\w:-]+\s*=[^<>]{0,2000})?\s*/?>
    | (?<![`\w])(?P<ticks>`{1,3})(?!`) (?:(?!''|\n[ \t\r]*\n)(?s:.)){1,1000}? (?<!`)(?P=ticks)(?!`)
    | ^[ \t]*>>>[ ].*
    | \]\([^\s)]{0,2000}+\)
    | (?<![\w+.-])[a-z][\w+.-]{0,30}://\S+ | \bwww\.\S+
    """,
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_INDENTED_BLOCK = re.compile(r"(?<=\n)\r?\n(?:(?: {4}|\t).*(?:\n|\Z))+")
_SIGN_OF_CODE = re.compile(r"[={}]|\w[(\[]|\w\.\w+\.\w|^[ \t]++(?:\$|#|//|return|import|def) ", re.MULTILINE)
_JOINED_BEFORE = re.compile(
    r"(?:\w[-./\\:_+|]|[/\\=@#$%&{]|(?<![\w.!?,;:\"”’')-])--?|(?<![\w.])\.|\w[(\[])\Z"
)
_JOINED_AFTER = re.compile(r"[-/\\:_+|]\w|\.[a-z_]|[/\\@(\[}]|[ ]?(?:=|[-+*/!<>:]=)")


def protected_spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _NOT_PROSE.finditer(text):
        yield match.span()
    for match in _INDENTED_BLOCK.finditer(text):
        if _SIGN_OF_CODE.search(match.group()):
            yield match.span()


def is_joined(text: str, start: int, end: int) -> bool:
    """Tells whether a word is part of something larger, as in "it.next()", "docs/it" and "she-wolf"."""
    return bool(_JOINED_BEFORE.search(text, max(0, start - 2), start) or _JOINED_AFTER.match(text, end))
