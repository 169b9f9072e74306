"""Hands a result's clusters and quotations to rewriting, with the attributes of their mentions."""

from collections.abc import Iterable, Sequence

from e2e_coref.mentions.lexicon import Lexicon
from e2e_coref.mentions.mention import TaggedMention
from gapcoref.data_prep.core.gap import TextSpan
from gapcoref.data_prep.core.tags import Tags
from gapcoref.data_prep.text.tokenising import TokenisedText
from gapcoref.resolving.mentions import Cluster
from gapcoref.resolving.quotes import Quote
from gapcoref.rewriting.annotations import Annotations, AttributedQuotation, Chain


def annotations_of(
    tokenised: TokenisedText,
    tags: Tags,
    mentions: Iterable[TaggedMention],
    clusters: Sequence[Cluster],
    quotes: Sequence[Quote],
    lexicon: Lexicon,
) -> Annotations:
    """Gathers what rewriting reads. `mentions` must include those of the clusters and of the speakers."""
    by_offsets = {tokenised.text_span(mention.span): mention for mention in mentions}

    def chain_of(cluster: Cluster) -> Chain:
        return Chain(
            mentions=tuple(by_offsets[TextSpan(mention.start, mention.end)] for mention in cluster),
            confidences=tuple(mention.confidence for mention in cluster),
            main=cluster.mentions.index(cluster.main),
        )

    chains = tuple(map(chain_of, clusters))

    def speaker_of(quote: Quote) -> Chain | None:
        if quote.cluster is not None:
            return chains[quote.cluster]
        return chain_of(quote.speaker) if quote.speaker else None

    quotations = tuple(
        AttributedQuotation(span, speaker_of(quote), quote.cluster, quote.confidence)
        for quote in quotes
        if (span := tokenised.word_span(TextSpan(quote.start, quote.end)))
    )
    first_words = {tokenised.document.words[own.span[0]] for chain in chains for own in chain.mentions}
    common_words = frozenset(word for word in first_words if word.istitle() and lexicon.is_common(word))
    return Annotations(tags, chains, quotations, common_words)
