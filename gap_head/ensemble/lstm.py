"""An LSTM with DropConnect on its hidden-to-hidden matrix, and dropout that holds for a whole row."""

from e2e_coref.backend import Tensor, tf
from e2e_coref.layers.basic import Block, Dropout
from gap_head.ensemble.batches import Direction


class Lstm(Block):
    def __init__(self, inputs: int, size: int, *, weight_dropout: float = 0.0):
        super().__init__()
        self.size = size
        # The gates are in the order input, candidate, forget, output.
        self.kernel = self.add_weight(shape=(inputs, 4 * size), initializer="glorot_uniform", name="kernel")
        self.recurrent = self.add_weight(shape=(size, 4 * size), initializer="orthogonal", name="recurrent")
        self.bias = self.add_weight(shape=(4 * size,), initializer="zeros", name="bias")
        self.drop_connect = Dropout(weight_dropout)

    def call(self, words: Tensor, direction: Direction, training: bool) -> Tensor:
        """[N, size]. One DropConnect mask serves every step of every row in the batch."""
        recurrent = self.drop_connect(tf.identity(self.recurrent), training)
        steps, rows = tf.unstack(tf.shape(direction.words, tf.int64), 2)
        start, no_peephole = tf.zeros((rows, self.size)), tf.zeros(self.size)
        # TensorFlow's fused kernel runs the whole recurrence, where Keras's LSTM loops over small ops.
        # Not BlockLSTMV2, whose registered gradient takes the gates in the wrong order.
        states = tf.raw_ops.BlockLSTM(
            seq_len_max=steps,
            x=tf.gather(words, direction.words),
            cs_prev=start,
            h_prev=start,
            w=tf.concat([self.kernel, recurrent], axis=0),
            wci=no_peephole,
            wcf=no_peephole,
            wco=no_peephole,
            b=tf.identity(self.bias),
            forget_bias=1.0,
            cell_clip=-1.0,
        ).h
        return tf.gather(tf.reshape(states, (-1, self.size)), direction.places)


class LockedDropout(Block):
    """Variational dropout: all the words of a row lose the same features."""

    def __init__(self, rate: float):
        super().__init__()
        self.dropout = Dropout(rate)

    def call(self, words: Tensor, rows: Tensor, training: bool) -> Tensor:
        if not training:
            return words
        masks = self.dropout(tf.ones((rows[-1] + 1, tf.shape(words, tf.int64)[1])), training)
        return words * tf.gather(masks, rows)
