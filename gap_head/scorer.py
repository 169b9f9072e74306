"""The one scorer of a pronoun against any number of candidates."""

import numpy as np

from e2e_coref.features import FeatureReader
from e2e_coref.weights import frozen_weights
from gap_head.calibration import Calibration
from gap_head.evidence import EvidenceReader
from gap_head.funnel import Funnel
from gap_head.settings import FunnelSettings


class PronounScorer:
    def __init__(self, settings: FunnelSettings, reader: FeatureReader, *, frozen: bool = False):
        self.settings = settings
        self.evidence = EvidenceReader(settings, reader)
        with frozen_weights(frozen):
            self.funnel = Funnel(settings, self.evidence.size)
        self.calibration = Calibration()
        self.rescoring_weight = 0.0
        self.pronouns: frozenset[str] = frozenset()
        """The pronouns that it was trained on, and so the only ones that it rescores."""
        self._logits = self.funnel.predictor()

    def logits(self, evidence: np.ndarray) -> np.ndarray:
        """Uncalibrated, for evidence of shape [..., size]."""
        flat = self._logits(evidence.reshape(-1, self.evidence.size))
        return flat.reshape(evidence.shape[:-1]).astype(np.float64)
