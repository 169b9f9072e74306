"""A model that has no tagger or speaker head of its own borrows a shipped model's."""

from dataclasses import replace
from typing import cast

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.ranker import Ranker
from e2e_coref.side_heads import SideHead
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.tagging.tagger import Tagger
from gapcoref.model import Model
from gapcoref.store.manifest import read_manifest
from gapcoref.store.side_heads import frozen_head, is_same_encoder, stored_settings, why_unfit

_LENDERS = ("base_open", "large", "fast")
"""One for each shipped encoder. The first serves any other encoder, as it allows commercial use."""


def model_of(ranker: Ranker, side_heads: dict[str, SideHead]) -> Model:
    """A model with this ranker, which owns these heads and borrows any that it lacks."""
    tagger, speaker_head = (
        side_heads.get(kind.name) or _borrowed(kind.name, ranker) for kind in (Tagger, SpeakerHead)
    )
    return Model(
        ranker=ranker,
        tagger=cast(Tagger, tagger),
        speaker_head=cast(SpeakerHead, speaker_head),
        side_heads=side_heads,
    )


def _borrowed(name: str, ranker: Ranker) -> SideHead:
    encoder, lenders = ranker.reader.encoder, [read_manifest(lender) for lender in _LENDERS]
    alike = [own for own in lenders if is_same_encoder(encoder.settings, own.settings["encoder"])]
    lender = (alike or lenders)[0]
    learned_on, layers = lender.settings["encoder"], stored_settings(lender)[name].layers
    if not why_unfit(layers, encoder.settings, ranker.settings, learned_on):
        return frozen_head(lender, name, encoder)
    settings = replace(learned_on, depth=max(layers), layers=layers, adapter_layers=(), adapter_rank=0)
    # An exported model's copy of the encoder serves, so that it still needs no network.
    folder = encoder.folder if alike and encoder.bundled else None
    checksums = encoder.checksums if folder else None
    own = Encoder(settings, folder=folder, checksums=checksums, precision=encoder.precision)
    head = frozen_head(lender, name, own)
    head.own_encoder = own
    return head
