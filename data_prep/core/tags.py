"""What a model's tagger and parser say of a document's words and mentions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from gapcoref.data_prep.core.documents import Span

Number = Literal["", "singular", "plural"]
EntityType = Literal["person", "place", "organisation", "animal", "object", "event", "time", "abstract"]

# A tagger's weights depend on the order of each of these.
_UPOS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
_XPOS = """$ '' , -LRB- -RRB- . : CC CD DT EX FW GW HYPH IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$
    RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB ``"""
_RELATIONS = """acl acl:relcl advcl advmod amod appos aux aux:pass case cc ccomp compound compound:prt conj
    cop csubj dep det discourse dislocated expl fixed flat iobj mark nmod nmod:poss nmod:unmarked nsubj nummod
    obj obl obl:unmarked parataxis punct reparandum root vocative xcomp"""
UPOS, XPOS, RELATIONS = tuple(_UPOS.split()), tuple(_XPOS.split()), tuple(_RELATIONS.split())
NUMBERS: tuple[Number, ...] = get_args(Number)
ENTITY_TYPES: tuple[EntityType, ...] = get_args(EntityType)


@dataclass(frozen=True)
class Tags:
    """Words are counted as `Document.words` counts them."""

    upos: tuple[str, ...]
    """Each word's class in Universal Dependencies, such as NOUN, PROPN, PRON or VERB."""
    xpos: tuple[str, ...]
    """Each word's Penn Treebank tag, which tells "her" in "her dog" (PRP$) from that in "saw her" (PRP)."""
    number: tuple[Number, ...]
    """Of nouns, pronouns, demonstratives and finite verbs; "" for a word that has none."""
    heads: Mapping[Span, int] = field(default_factory=dict, hash=False)
    """Each mention's head word, as in Universal Dependencies: "Ann" in "Ann Li" and in "Ann and Bo"."""
    types: Mapping[Span, EntityType] = field(default_factory=dict, hash=False)
    """What each mention refers to, judged by itself. The mentions of one cluster may disagree."""
    # A stopped tagger's data are known by their repr, so these two stay out of it.
    parents: tuple[int, ...] = field(default=(), repr=False)
    """Each word's parent by the parser, or -1 for a root. A corpus's are in `Document.parents`."""
    relations: tuple[str, ...] = field(default=(), repr=False)
    """Each word's relation to its parent in Universal Dependencies, such as nsubj, expl or nmod:poss."""
