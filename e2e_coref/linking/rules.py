"""Which rules decoding follows. Each can be switched off, to measure it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    quotations: bool = True
    """A quotation's "I" is its speaker."""
    addressees: bool = True
    """A quotation's "you" is its addressee, and in a dialogue of two it is the other."""
    turns: bool = True
    """The "I" of one speaker's turns is one entity, and no other speaker's."""
    narrator: bool = True
    """The "I" outside quotations is one entity."""
    persons: bool = True
    """One voice's "I", "we", "you" and "he" or "she" are different entities."""
    genders: bool = True
    """ "He" and "she" are different entities."""
    names: bool = True
    """One name is one entity, a short name joins its full form, and names that clash stay apart."""
