"""Notes what is not speech in WebVTT and SRT, and whose voice the rest is.

Subtitle libraries give no offsets, and drop a cue that is out of shape. Here, whatever is not markup is read.
"""

import html
import re

from gapcoref.data_prep.text.marks import LINE, SILENT, Break, Marks, TurnStart, with_line_feeds

_TIME = r"(?:\d++:)?\d\d?:\d\d?(?:[.,]\d++)?"
_TIMING = rf"[ \t]*+{_TIME}[ \t]*+-->[ \t]*+{_TIME}(?:[ \t]++\w++:\S++)*+[ \t]*+$"
_SIGNATURE = re.compile(rf"\A\s*+(?:WEBVTT(?!\S)|(?:\d++\s*+)?{_TIMING})", re.MULTILINE)
_OF_WEBVTT = re.compile(
    rf"""(?:\A\s*+WEBVTT|(?<=\n\n)(?:NOTE|STYLE|REGION))(?!\S).*+(?:\n(?!{_TIMING}).++)*+
       | (?<=\n\n)(?!{_TIMING}).++\n(?={_TIMING})""",
    re.VERBOSE | re.MULTILINE,
)
"""Its header, its comments and styles, and a cue's name."""
_MARKUP = re.compile(
    rf"""(?P<cue>^(?:[ \t]*+\d++[ \t]*+\n)?{_TIMING})
       | (?P<dash>^[ \t]*+(?:<i>)?(?:-(?![-\d])|>>|&gt;&gt;))
       | <v(?:\.[^\s<>]*+)?[ \t]++(?P<voice>[^<>\n]++)>
       | </?(?i:[bciuv]|font|lang|ruby|rt)(?:[ .][^<>\n]*+)?> | <{_TIME}> | \{{\\[^{{}}\n]*+\}}""",
    re.VERBOSE | re.MULTILINE,
)


def is_subtitles(text: str) -> bool:
    return bool(_SIGNATURE.match(with_line_feeds(text[:200])))


def mark_subtitles(marks: Marks) -> None:
    """A sentence runs on from cue to cue, unless another voice takes over."""
    # The spaces of a blank line move to the line before, so that "\n\n" ends every cue.
    text = re.sub(r"\n([ \t]++)\n", lambda gap: gap[1] + "\n\n", with_line_feeds(marks.text))
    voices: list[TurnStart] = []
    for found in _MARKUP.finditer(text):
        marks.hide(*found.span(), LINE if found["cue"] else SILENT)
        marks.cues += bool(found["cue"])
        if found["voice"]:
            voices.append(TurnStart(found.start(), " ".join(html.unescape(found["voice"]).split())))
        elif voices and (found["cue"] or found[0] == "</v>"):
            voices.append(TurnStart(found.start() if found["cue"] else found.end(), ""))
        elif found["dash"] and not voices:  # Someone else speaks, who is not named.
            marks.voices.append(TurnStart(found.start(), ""))
            marks.breaks.append(Break(found.start()))
    for found in _OF_WEBVTT.finditer(text) if text.lstrip().startswith("WEBVTT") else ():
        marks.hide(*found.span(), LINE)
    marks.add_voices(voices)
