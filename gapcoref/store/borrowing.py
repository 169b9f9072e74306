"""A model that has no tagger, parser, speaker head or confidence of edits borrows a shipped model's."""

from dataclasses import replace
from typing import cast

from e2e_coref.encoder.encoder import Encoder
from e2e_coref.ranker import Ranker
from e2e_coref.side_heads import SideHead
from e2e_coref.speakers.head import SpeakerHead
from e2e_coref.tagging.parser import Parser
from e2e_coref.tagging.tagger import Tagger
from gapcoref.model import EditCalibration, Model
from gapcoref.store.manifest import Manifest, blaming_manifest, read_manifest
from gapcoref.store.side_heads import frozen_head, is_same_encoder, stored_settings, why_unfit
from gapcoref.store.validation import validated

_LENDERS = ("base_open", "large", "fast")
"""One for each shipped encoder. The first serves any other encoder, as it allows commercial use."""


def model_of(ranker: Ranker, side_heads: dict[str, SideHead]) -> Model:
    """A model with this ranker, which owns these heads and borrows any that it lacks."""
    tagger, parser, speaker_head = (
        side_heads.get(kind.name) or _borrowed(kind.name, ranker) for kind in (Tagger, Parser, SpeakerHead)
    )
    return Model(
        ranker=ranker,
        tagger=cast(Tagger, tagger),
        parser=cast(Parser, parser),
        speaker_head=cast(SpeakerHead, speaker_head),
        side_heads=side_heads,
    )


def edit_calibration_of(manifest: Manifest) -> EditCalibration:
    """The model's own, or else that of the first lender, which counts as unfitted and so is never stored."""
    if own := manifest.fields["tuned"].get("rewriting"):
        with blaming_manifest(manifest.folder):
            return validated(EditCalibration, own, "rewriting")
    lent = read_manifest(_LENDERS[0]).fields["tuned"]["rewriting"]
    return validated(EditCalibration, lent | {"fitted_on": ""})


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
