"""Whether a word comes again in its document, which the encoder cannot see beyond its window."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.layers.basic import Block, Linear
from e2e_coref.repeats import REPEAT_BUCKETS, REPEAT_KINDS


class Repetition(Block):
    """Where singletons are not marked, a phrase that never returns is seldom a mention."""

    def __init__(self, size: int):
        super().__init__()
        self.projection = Linear(REPEAT_KINDS * REPEAT_BUCKETS, size, bias=False)

    def call(self, repeats: Tensor) -> Tensor:
        """[N, REPEAT_KINDS] to [N, size]."""
        flags = tf.reshape(tf.one_hot(repeats, REPEAT_BUCKETS), (-1, REPEAT_KINDS * REPEAT_BUCKETS))
        return 3 * self.projection(flags)  # Scaled, to be heard beside a thousand other inputs.
