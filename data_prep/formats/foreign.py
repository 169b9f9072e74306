"""Recognises the formats that we do not read, so that none is mistaken for one that we do."""

import re
from typing import NamedTuple

_REWRITE = 'write it as JSON lines of "sentences" and "clusters" (see docs/data.md)'


class Foreign(NamedTuple):
    name: str
    sign: str
    way_out: str
    has_words: bool = False
    """The words of this format can be read, although its clusters cannot."""


_LAYOUTS = (
    Foreign(
        "Universal Anaphora's exploded layout",
        r"^# *global\.columns *=.* IDENTITY\b|^\d.*\(EntityID=",
        f"convert it to CorefUD's CoNLL-U or to CoNLL-2012, or {_REWRITE}",
    ),
    Foreign(
        "WebAnno TSV",
        r"^#FORMAT=WebAnno|^#Text=.*\n\d+-\d+\t\d+-\d+\t",
        f"export the project from WebAnno or INCEpTION as CoNLL-2012, or {_REWRITE}",
    ),
    Foreign(
        "BookNLP's output",
        r"^COREF\s+start_token\s|^paragraph_ID\s+sentence_ID\s",
        f"group the rows of .entities by COREF, and {_REWRITE}",
    ),
    Foreign(
        "scorch's JSON",
        r'\A(?!(?s:.*)"(?:sentences|text|tokens)")\s*\{(?s:.*)"type":\s*"(?:clusters|graph)"',
        "it has no words, so give the CoNLL file that it was made from",
    ),
    Foreign("LitBank's TSV", r"^MENTION\tT\d+\t\d+\t", "give its .conll files, or the dataset litbank:dev"),
    Foreign("brat's annotation", r"\AT\d+\t\S+ \d+ \d+[\t;]", "name it NAME.ann, beside its text NAME.txt"),
    Foreign(
        "CorefUD 0.x, with ClusterId=",
        r"^\d.*[\t|]ClusterId(?:\[\d+\])?=",
        "convert it to Entity= with Udapi's read.OldCorefUD",
        has_words=True,
    ),
    Foreign("Stanza's CoNLL-U, with coref_chains=", r"^\d.*[\t|]coref_chains=", _REWRITE, has_words=True),
)


def foreign_layout(head: str) -> Foreign | None:
    """Recognises an unsupported format by the beginning of a file."""
    if "Entity=(" in head:
        return None
    head = head.replace("\r", "\n").replace("\n\n", "\n")
    return next((layout for layout in _LAYOUTS if re.search(layout.sign, head, re.MULTILINE)), None)
