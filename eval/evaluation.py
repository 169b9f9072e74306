"""A system's response to a key: what a section of the report is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from data_prep.documents import Document
from data_prep.gap import GapAnswer, GapExample
from eval.document_pairs import DocumentPair, pair_documents
from eval.explanations import Explanation
from eval.gap_pairs import GapPair, pair_answers


@dataclass(frozen=True)
class Evaluation:
    """The two sides are paired once, so each warning about them is given once."""

    title: str
    key: Sequence[Document] | Sequence[GapExample]
    response: Sequence[Document] | Sequence[GapAnswer]
    explanations: Mapping[str, Explanation] = field(default_factory=dict)
    """By `Document.key`."""
    drop_singletons: bool = False

    @property
    def is_gap(self) -> bool:
        return any(isinstance(item, GapExample) for item in self.key[:1])

    @cached_property
    def document_pairs(self) -> list[DocumentPair]:
        key, response = cast(Sequence[Document], self.key), cast(Sequence[Document], self.response)
        return pair_documents(key, response, drop_singletons=self.drop_singletons)

    @cached_property
    def gap_pairs(self) -> list[GapPair]:
        return pair_answers(cast(Sequence[GapExample], self.key), cast(Sequence[GapAnswer], self.response))
