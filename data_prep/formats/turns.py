"""Reads a dialogue from JSON: turns with a speaker and a text, or chat messages with a role and content."""

from collections.abc import Iterable, Mapping
from typing import Any

from gapcoref.data_prep.utilities.errors import InputError


def is_message(value: Any) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("role"), str) and value.get("text") is None


def speakers_and_texts(turns: Iterable[Any]) -> tuple[list[str], list[str]]:
    """Returns each turn's speaker ("" if unknown) and its text. A message's name or role is its speaker."""
    speakers, texts = [], []
    for number, turn in enumerate(turns, 1):
        if is_message(turn):
            speaker, text = turn.get("name") or turn["role"], _content(turn)
        elif isinstance(turn, Mapping) and "speaker" in turn:
            speaker, text = turn["speaker"], turn.get("text")
        else:
            speaker = text = None
        if not isinstance(text, str):
            raise InputError(
                f'turn {number} needs a "speaker" and a "text" that is a string, or a "role" and a "content"'
            )
        speakers.append("" if speaker is None else str(speaker))
        texts.append(text)
    return speakers, texts


def _content(message: Mapping[str, Any]) -> Any:
    """Returns a message's text. A tool call has none, and a list's text parts become paragraphs."""
    content = message.get("content")
    if content is None:
        return "" if {"content", "tool_calls", "function_call"} & message.keys() else None
    if not isinstance(content, list | tuple):
        return content
    parts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "\n\n".join(part for part in parts if isinstance(part, str))
