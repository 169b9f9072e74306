"""Reads a dialogue from JSON: turns with a speaker and a text, or chat messages as the SDKs give them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, NamedTuple

from gapcoref.data_prep.text.blocks import Turn
from gapcoref.data_prep.utilities.errors import InputError

_TOOL = "tool"


class Dialogue(NamedTuple):
    speakers: list[str]
    """Of each turn; "" if unknown."""
    texts: list[str]
    tool_results: list[Turn]
    """Anthropic's API puts these in the user's message. Their offsets count the texts, one a line."""


def as_json(value: Any) -> Any:
    """Returns a turn with an SDK's objects as dicts, and its enums as their values."""
    if hasattr(value, "model_dump"):  # Both OpenAI's and Anthropic's are pydantic models.
        return value.model_dump(mode="json", exclude_unset=True) | _kind_of(value)
    if hasattr(value, "__dict__") and not isinstance(value, Enum | Mapping) and _kind_of(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {
            key: as_json(item) if key in ("role", "type", "speaker", "content") else item
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return list(map(as_json, value))
    return value.value if isinstance(value, Enum) else value


def _kind_of(value: Any) -> dict[str, Any]:
    return {key: as_json(getattr(value, key)) for key in ("role", "type", "speaker") if hasattr(value, key)}


def is_dialogue(items: Sequence[Any]) -> bool:
    """Tells a list of turns or messages from a list of unrelated records, which would have ids."""
    if any(map(_is_message, items)):
        return all(_is_message(item) or _is_action(item) for item in items)
    return len(items) > 1 and all({"speaker", "text"} <= item.keys() and "id" not in item for item in items)


def _is_message(turn: Mapping[str, Any]) -> bool:
    return isinstance(turn.get("role"), str) and turn.get("text") is None


def _is_action(turn: Mapping[str, Any]) -> bool:
    """In OpenAI's Responses, a call, its output and the model's reasoning stand beside the messages."""
    kind = turn.get("type")
    return isinstance(kind, str) and kind.endswith(("_call", "_output", "reasoning", "_reference", "_tools"))


def dialogue_of(turns: Iterable[Any]) -> Dialogue:
    """A message's name or role is its speaker."""
    dialogue, start = Dialogue([], [], []), 0
    for number, turn in enumerate(turns, 1):
        turn = turn if isinstance(turn, Mapping) else {}
        speaker, content = turn.get("speaker"), turn.get("text") if "speaker" in turn else None
        if _is_message(turn):
            speaker, content = turn.get("name") or turn["role"], turn.get("content")
            if content is None and {"content", "tool_calls", "function_call", "refusal"} & turn.keys():
                content = turn.get("refusal") or ""
        elif _is_action(turn):
            is_output = turn["type"].endswith("_output")
            output = turn.get("output") if isinstance(turn.get("output"), str | list) else ""
            speaker, content = _TOOL if is_output or output else "assistant", output
        elif not isinstance(content, str):
            content = None
        if not isinstance(content, str | list | tuple):
            raise InputError(
                f'turn {number} needs a "speaker" and a "text" that is a string, or a "role" and a "content"'
            )
        pieces, end = list(_pieces(content)), start
        for text, is_result in pieces:
            dialogue.tool_results.extend([Turn(_TOOL, end, end + len(text))] * is_result)
            end += len(text)
        speaker = _TOOL if pieces and all(is_result for _, is_result in pieces) else speaker
        dialogue.speakers.append(speaker_label(speaker))
        dialogue.texts.append("".join(text for text, _ in pieces))
        start = end + 1
    return dialogue


def speaker_label(given: Any) -> str:
    return "" if given in (None, "-") else " ".join(str(given).split())


def _pieces(content: str | Sequence[Any]) -> Iterator[tuple[str, bool]]:
    """Yields the text of each block, with the gap before it, and whether it is a tool's result."""
    before: Mapping[str, Any] | None = None
    for block in [content] if isinstance(content, str) else content:
        block = block if isinstance(block, Mapping) else {"text": block}
        source = block["source"] if isinstance(block.get("source"), Mapping) else {}
        inner = block.get("text") or block.get("refusal") or block.get("content") or source.get("content")
        inner = source.get("data") if source.get("type") == "text" else inner
        text = "".join(own for own, _ in _pieces(inner)) if isinstance(inner, list) else inner
        if text and isinstance(text, str):
            # A citation cuts a sentence into blocks.
            runs_on = before is None or any(isinstance(own.get("citations"), list) for own in (before, block))
            yield "\n\n" * (not runs_on) + text, str(block.get("type")).endswith("tool_result")
            before = block
