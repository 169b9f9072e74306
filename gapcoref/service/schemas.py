"""The options, bodies and answers that the OpenAPI description shows."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, StrictInt, create_model

from gapcoref.batch.options import JobOptions
from gapcoref.data_prep.core.documents import SCHEMES
from gapcoref.data_prep.core.tags import EntityType
from gapcoref.resolving.characters import Character
from gapcoref.resolving.choices import Candidate
from gapcoref.resolving.mentions import Mention
from gapcoref.rewriting.decontextualization import Chunk
from gapcoref.rewriting.edits import Edit

_MOST_CANDIDATES = 100
_RANGES: dict[str, Any] = {"threshold": {"ge": 0, "le": 1}, "chunks": {"ge": 1}}
_UNRESOLVED = "Only if the text was left unresolved, as one that is not English is: the cause."
_EXAMPLE = "Mary met John before he left."


def query_model(names: Iterable[str], defaults: JobOptions, helps: Mapping[str, str]) -> type[BaseModel]:
    """These options of the command become query parameters, with the same types, defaults and help."""
    types = get_type_hints(JobOptions) | {"scheme": Literal[SCHEMES], "aliases": list[str]}
    fields: dict[str, Any] = {
        name: (types[name], Field(getattr(defaults, name), description=helps[name], **_RANGES.get(name, {})))
        for name in names
    }
    return create_model("Options", __config__=ConfigDict(extra="forbid"), **fields)


class RecordJson(BaseModel, extra="allow"):
    """A record holds `text`, `turns`, `sentences` or `messages`. Other fields are copied to its result."""

    # A factory keeps a default out of the description, where a generated client would send it.
    text: str = Field(default_factory=str)
    turns: list[dict[str, Any]] = Field(
        default_factory=list, description="Each has a `speaker` and a `text`."
    )
    sentences: list[list[str]] = Field(default_factory=list, description="Each is a list of words.")
    messages: list[dict[str, Any]] = Field(
        default_factory=list, description="Each has a `role` and a `content`."
    )


class ChoiceQuestion(BaseModel):
    pronoun: str | tuple[StrictInt, StrictInt]
    candidates: list[str | tuple[StrictInt, StrictInt]] = Field(max_length=_MOST_CANDIDATES)


class QuestionJson(RecordJson, ChoiceQuestion):
    """A record with a pronoun and its candidates. Each is words of the text, or their `[start, end]`."""


def _body(schema: dict[str, Any], example: dict[str, Any], **other_types: Any) -> dict[str, Any]:
    """The command's own reader parses a body, so FastAPI is only told of its shape."""
    content = {"application/json": {"schema": schema, "example": example}, **other_types}
    return {"requestBody": {"required": True, "content": content}}


_RECORD = RecordJson.model_json_schema()
RESOLVE_BODY = _body(
    {"anyOf": [_RECORD, {"type": "array", "items": _RECORD}]},
    {"id": 1, "text": _EXAMPLE},
    **{"text/plain": {"schema": {"type": "string"}, "example": _EXAMPLE}},
)
CHOOSE_BODY = _body(
    QuestionJson.model_json_schema(), {"text": _EXAMPLE, "pronoun": "he", "candidates": ["Mary", "John"]}
)


class ClusterJson(BaseModel, extra="forbid"):
    main: Mention
    mentions: list[Mention]
    type: EntityType | None
    pronouns: list[str]


class QuoteJson(BaseModel, extra="forbid"):
    start: int
    end: int
    text: str
    speaker: Mention | None
    cluster: int | None = Field(description="The speaker's index in `clusters`.")
    confidence: float
    addressee: Mention | None
    addressee_cluster: int | None = Field(description="The addressee's index in `clusters`.")


class ResolutionJson(BaseModel, extra="allow"):
    """The record's own fields, with its results. Offsets count the code points of `text`."""

    text: str
    clusters: list[ClusterJson]
    quotes: list[QuoteJson]
    unresolved: str = Field(default_factory=str, description=_UNRESOLVED)
    characters: list[Character] = Field(default_factory=list, description="With `characters`.")
    rewritten: str = Field(default_factory=str, description="With `rewrite`.")
    edits: list[Edit] = Field(default_factory=list, description="With `rewrite`.")
    chunks: list[Chunk] = Field(default_factory=list, description="With `chunks`.")


_CANDIDATE_FIELDS: dict[str, Any] = get_type_hints(Candidate)
CandidateJson: Any = create_model("CandidateJson", **_CANDIDATE_FIELDS)


class ChoiceJson(BaseModel, extra="forbid"):
    candidates: list[CandidateJson]
    none: float = Field(description="The probability that the pronoun refers to none of them.")
    unresolved: str = Field(default_factory=str, description=_UNRESOLVED)


class HealthJson(BaseModel):
    status: Literal["ok"]
    version: str
    model: str
    requests: int = Field(description="How many are waiting or being resolved.")


class ErrorJson(BaseModel):
    error: str = Field(description="The cause, in one line.")
