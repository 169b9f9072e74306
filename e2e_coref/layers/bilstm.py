"""x*_t: bidirectional LSTM layers that read sentence by sentence, with highway links between them."""

import numpy as np

from e2e_coref import ops
from e2e_coref.batching import PackedSentences
from e2e_coref.layers.basic import Block, Dropout, Linear
from e2e_coref.ops import Tensor
from e2e_coref.settings import RankerSettings


class TiedBiLstm(Block):
    """The input gate is tied to the forget gate: c_t = f * c~ + (1 - f) * c_prev."""

    def __init__(self, inputs: int, size: int):
        super().__init__()
        self.size = size
        self.gates = Linear(inputs, 2 * 3 * size)  # forward f, c~, o; then backward
        self.recurrent = self.add_weight(
            shape=(2, size, 3 * size),
            initializer=0.5 * size**-0.5,
            name="recurrent",
        )

    def call(self, words: Tensor, packed: PackedSentences) -> Tensor:
        size, recurrent = self.size, self.recurrent[:]  # A variable is read once, not at every step.
        projected = ops.reshape(self.gates(words), (-1, 3 * size))
        inputs = ops.gather(
            projected, 2 * packed.words + np.array([[0], [1]], np.int32)
        )  # [steps, 2, rows, 3D]

        def step(state: tuple[Tensor, Tensor], now: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            (hidden, cell), (given, continues) = state, now
            gates = (hidden * continues) @ recurrent
            gates += given
            forget, candidate, output = ops.split(gates, [size] * 3, axis=2)
            cell = cell * continues
            cell += ops.sigmoid(forget) * (ops.tanh(candidate) - cell)
            return ops.sigmoid(output) * ops.tanh(cell), cell

        zeros = ops.zeros_like(inputs[0, :, :, :size])
        hidden = ops.scan(step, (inputs, packed.continues[..., None]), (zeros, zeros))
        return ops.reshape(
            ops.gather(ops.reshape(hidden, (-1, size)), packed.places), (-1, 2 * size)
        )  # [N, 2D]


class StackedBiLstm(Block):
    def __init__(self, settings: RankerSettings, inputs: int):
        super().__init__()
        self.size = 2 * settings.lstm_size if settings.lstm_layers else inputs
        self.lstms = [
            TiedBiLstm(self.size if index else inputs, settings.lstm_size)
            for index in range(settings.lstm_layers)
        ]
        self.highways = [Linear(self.size, self.size) for _ in self.lstms[1:]]
        self.dropout = Dropout(settings.lstm_dropout)

    def call(self, words: Tensor, packed: PackedSentences, training: bool) -> Tensor:
        for index, lstm in enumerate(self.lstms):
            output = self.dropout(lstm(words, packed), training)
            if index:
                gate = ops.sigmoid(self.highways[index - 1](output))
                output = gate * output + (1 - gate) * words
            words = output
        return words  # [N, size]
