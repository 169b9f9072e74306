"""Hands a result's clusters and quotations to rewriting, with the attributes of their mentions."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from e2e_coref.clustering.decoder import Clustering
from e2e_coref.mentions.lexicon import Lexicon
from e2e_coref.mentions.mention import TaggedMention
from gap_head.answering import Analysis
from gapcoref.data_prep.core.documents import Document, Span
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.english.words import PERSONAL
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.model import Model
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.annotations import Annotations, AttributedQuotation, Chain

_LEAST_RIVAL = 0.001
_LONGEST_LABEL = 60


def annotations_of(
    tokenised: TokenisedText,
    analysis: Analysis,
    clusters: Sequence[Cluster],
    quotes: Sequence[Quote],
    model: Model,
) -> Annotations:
    """Gathers what rewriting reads. The clusters and the quotations must be of this analysis."""
    by_offsets = {tokenised.text_span(span): mention for span, mention in analysis.mentions.items()}

    def chain_of(cluster: Cluster) -> Chain:
        return Chain(
            mentions=tuple(by_offsets[TextSpan(mention.start, mention.end)] for mention in cluster),
            confidences=tuple(mention.confidence for mention in cluster),
            main=cluster.mentions.index(cluster.main),
        )

    def speaker_of(quote: Quote) -> Chain | None:
        if quote.cluster is not None:
            return chains[quote.cluster]
        return chain_of(quote.speaker) if quote.speaker else None

    chains = tuple(map(chain_of, clusters))
    rivals = dict(_rivals(chains, analysis.clustering))
    chains += tuple(Chain((own,), (1.0,), 0) for own in _lone_names(chains, analysis))
    quotations = tuple(
        AttributedQuotation(span, speaker_of(quote), quote.confidence)
        for quote in quotes
        if (span := tokenised.word_span(TextSpan(quote.start, quote.end)))
    )
    document, lexicon = tokenised.document, model.lexicon
    first_words = {document.words[own.span[0]] for chain in chains for own in chain.mentions}
    common_words = frozenset(word for word in first_words if word.istitle() and lexicon.is_common(word))
    labels = dict(_labels(document, analysis, lexicon))
    return Annotations(
        analysis.tags, chains, quotations, rivals, labels, common_words, model.edit_calibration
    )


def _rivals(
    chains: Sequence[Chain], clustering: Clustering
) -> Iterator[tuple[Span, dict[TaggedMention, float]]]:
    """A span with the same head as a mention of the entity is that mention again, and no rival."""
    members = cache(lambda entity: sorted(entity.mentions, key=lambda own: own.head))

    def latest(other: TaggedMention, head: int) -> TaggedMention:
        mentions = members(clustering.entity_of[other])
        return mentions[max(0, bisect_left(mentions, head, key=lambda own: own.head) - 1)]

    for chain in chains:
        heads = {own.head for own in chain.mentions}
        for mention in chain.mentions:
            if found := {
                latest(other, mention.head): probability
                for other, probability in clustering.decisions[mention].probabilities.items()
                if probability >= _LEAST_RIVAL
                and other.head not in heads
                and clustering.entity_of[other] is not clustering.entity_of[mention]
            }:
                yield mention.span, found


def _lone_names(chains: Sequence[Chain], analysis: Analysis) -> Iterator[TaggedMention]:
    """Yields the names that are mentioned only once: whole runs of proper nouns, the longest first."""
    xpos = analysis.tags.xpos
    names = (own for chain in chains for own in chain.mentions if own.name)
    taken = {at for own in names for at in range(own.span[0], own.span[1] + 1)}
    taken |= {own.head for chain in chains for own in chain.mentions}
    for own in sorted(analysis.mentions.values(), key=lambda own: own.span[0] - own.span[1]):
        first, last = own.span
        words, edges = range(first, last + 1), (first - 1, first, last, last + 1)
        is_whole = [0 <= at < len(xpos) and xpos[at].startswith("NNP") for at in edges] == [0, 1, 1, 0]
        is_bare = own.name and len(own.name.words) + len(own.name.title.split()) == len(words)
        is_a_list = own.number == "plural" and "CC" in xpos[first:last]
        if is_whole and is_bare and not is_a_list and own.type != "time" and taken.isdisjoint(words):
            taken.update(words)
            yield own


def _labels(document: Document, analysis: Analysis, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """Yields each label that is a role or a person, and not "Note", "Q" or "Me", with the words it gives.

    The tagger reads the labels of a transcript. Those of given turns are not in the text, so only a common
    word in lower case, such as "tool", is known not to be a name.
    """
    types = defaultdict(list)
    for span in document.speaker_names:
        if document.speakers and (mention := analysis.mentions.get(span)):
            types[document.speakers[span[0]]].append(mention.type)
    for label in set(document.speakers or ()):
        words, own = " ".join(label.split()), types[label]
        if len(words) > _LONGEST_LABEL or sum(map(str.isalpha, words)) < 2 or words.lower() in PERSONAL:
            continue
        is_common = words.isalpha() and lexicon.is_common(words.capitalize())
        if is_common and lexicon.is_role(words):
            yield label, f"the {words.lower()}"
        elif 2 * own.count("person") >= len(own) and not (is_common and words.islower()):
            yield label, words.title() if words.islower() and " " in words else words
