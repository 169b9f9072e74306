"""The encoder while its adapters learn: a cache of the frozen layers, and the rest in TensorFlow."""

from collections.abc import Sequence

import numpy as np

from e2e_coref.backend import compiled, has_bfloat16, tf
from e2e_coref.encoder.adapters import Adapters
from e2e_coref.encoder.cache import Encoding
from e2e_coref.encoder.encoder import Encoder, lower_layers
from e2e_coref.encoder.joining import BAND
from e2e_coref.encoder.subwords import EncoderInput
from e2e_coref.encoder.weights import Affine
from e2e_coref.ops import Tensor
from e2e_coref.precision import Precision
from e2e_coref.training.windows import Windows, make_windows
from e2e_coref.weights import get_weights, set_weights
from gapcoref.data_prep.utilities.grouping import groups_of

_SUBWORDS_A_GROUP = 2000


class AdaptedLayers:
    """Takes over `encoder`'s adapters, and its place as the source of encodings."""

    def __init__(self, encoder: Encoder, *, precision: Precision = "int8", bfloat16: bool = False):
        """`precision` is that of the frozen layers. int8 is quicker, and is what resolving sees.

        With `bfloat16` the large products of the other layers are made in that type, if that is quicker here.
        """
        self._product_type = tf.bfloat16 if bfloat16 and has_bfloat16() else tf.float32
        settings, self._architecture = encoder.settings, encoder.architecture
        self._settings, self._frozen_depth = settings, min(settings.adapter_layers) - 1
        self._frozen_layers = [layer for layer in settings.layers if layer <= self._frozen_depth]
        self.frozen = lower_layers(
            settings, self._frozen_layers, self._frozen_depth, folder=encoder.folder, precision=precision
        )
        self._layers = {
            index: {name: self._constants(name, part) for name, part in encoder.weights.layer(index).items()}
            for index in range(self._frozen_depth, settings.depth)
        }
        self.adapters = Adapters(settings, encoder.weights)
        if any(array.any() for array in get_weights(encoder.adapters).values()):
            set_weights(self.adapters, get_weights(encoder.adapters))
        encoder.adapters = self.adapters
        self._encode = compiled(lambda arguments: self.complete(*arguments))

    def _constants(self, name: str, part: Affine) -> Affine:
        """A matrix is stored as [inputs, outputs], in the type of the products."""
        if name.endswith("norm"):
            return Affine(*map(tf.constant, part))
        return Affine(tf.cast(part.weight.T, self._product_type), tf.constant(part.bias))

    def fill_cache(self, inputs: Sequence[EncoderInput], description: str) -> None:
        self.frozen.fill_cache(inputs, description)

    def windows(self, inputs: Sequence[EncoderInput], crops: Sequence[slice]) -> Windows:
        states = [encoding.states for encoding in self.frozen.encode(inputs)]
        return make_windows(inputs, states, crops, self._settings)

    def encode(self, inputs: Sequence[EncoderInput]) -> list[Encoding]:
        """With the adapters as they are now."""
        encodings: list[Encoding] = []
        for group in groups_of(inputs, _SUBWORDS_A_GROUP, lambda text: len(text.subwords.ids)):
            vectors, attention, states = zip(*self.frozen.encode(group), strict=True)
            windows = make_windows(group, states, [slice(0, len(own)) for own in vectors], self._settings)
            whole = self._encode((np.concatenate(vectors), np.concatenate(attention), windows))
            apart = (
                np.split(joined.astype(np.float16), np.cumsum([len(own) for own in parts])[:-1])
                for joined, parts in zip(whole, (vectors, attention), strict=True)
            )
            encodings += map(Encoding, *apart)
        return encodings

    def complete(self, vectors: Tensor, attention: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
        """The whole encoder's vectors [N, L, D] and attention [P, B, 2H], from the frozen layers'."""
        heads, width = self._architecture.heads, self._architecture.width
        by_layer = {
            layer: tf.cast(vectors[:, at], tf.float32) for at, layer in enumerate(self._frozen_layers)
        }
        state, around = tf.ensure_shape(tf.cast(windows.states, tf.float32), (None, width)), []
        for index in self._layers:
            shares, values = self._attend(index, state, windows)
            around.append(_around_pronouns(shares, windows))
            if index + 1 < self._settings.depth or index + 1 in self._settings.layers:
                state = self._update(index, state, tf.cast(shares, values.dtype) @ values, windows)
                by_layer[index + 1] = tf.math.segment_mean(
                    tf.gather(state, windows.subwords_of_words), windows.words
                )

        pronouns, bands = tf.shape(attention)[0], []
        frozen = tf.split(tf.cast(attention, tf.float32), 2, axis=2)
        pools = (tf.math.unsorted_segment_sum, tf.math.unsorted_segment_max)
        for below, pool, subwords in zip(frozen, pools, zip(*around, strict=True), strict=True):
            pooled = tf.nn.relu(pool(tf.concat(subwords, axis=1), windows.band_cells, pronouns * BAND))
            above = tf.reshape(pooled, (pronouns, BAND, heads * len(self._layers)))
            bands += [below[:, :, : heads * self._frozen_depth], above]
        return tf.stack([by_layer[layer] for layer in self._settings.layers], axis=1), tf.concat(
            bands, axis=2
        )

    def _attend(self, index: int, state: Tensor, windows: Windows) -> tuple[Tensor, Tensor]:
        """The attention [windows, heads, S, S], and the values [windows, heads, S, D]."""
        heads, width = self._architecture.heads, self._architecture.width
        parts = tf.reshape(self._dense(index, "qkv", state), (-1, 3, heads, width // heads))
        parts = tf.cast(tf.gather(parts, windows.slots), self._product_type)
        query, key, values = tf.unstack(tf.transpose(parts, (2, 0, 3, 1, 4)), 3)
        scores = tf.cast(tf.matmul(query, key, transpose_b=True), tf.float32)
        return tf.nn.softmax(scores + windows.padding[:, None, None]), values

    def _update(self, index: int, state: Tensor, by_head: Tensor, windows: Windows) -> Tensor:
        slots = tf.reshape(tf.transpose(by_head, (0, 2, 1, 3)), (-1, self._architecture.width))
        subwords = tf.gather(tf.cast(slots, tf.float32), windows.places)
        attended = self._dense(index, "attention_output", subwords)
        state = self._normalise(state + attended, self._layers[index]["attention_norm"])
        output = self._dense(index, "output", tf.nn.gelu(self._dense(index, "intermediate", state)))
        return self._normalise(state + output, self._layers[index]["output_norm"])

    def _dense(self, index: int, product: str, values: Tensor) -> Tensor:
        """The adapters are kept apart, as a merged matrix would need a gradient of its own."""
        weight, bias = self._layers[index][product]
        output = tf.nn.bias_add(tf.cast(tf.matmul(tf.cast(values, weight.dtype), weight), tf.float32), bias)
        if parts := self.adapters.of(index, product):
            output += tf.concat([part(values) for part in parts], axis=1)
        return output

    def _normalise(self, values: Tensor, norm: Affine) -> Tensor:
        centred = values - tf.reduce_mean(values, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        return centred * tf.math.rsqrt(variance + self._architecture.epsilon) * norm.weight + norm.bias


def _around_pronouns(shares: Tensor, windows: Windows) -> list[Tensor]:
    """[Q, heads] paid and received. Products pick them, since a gather's gradient would copy all `shares`."""
    picks = tf.one_hot(windows.focus, tf.shape(shares)[2])[:, None]  # [windows, 1, F, S]
    both = (tf.matmul(picks, shares, transpose_b=received) for received in (False, True))
    flat = (tf.reshape(tf.transpose(each, (0, 2, 3, 1)), (-1, shares.shape[1])) for each in both)
    return [tf.gather(each, windows.band_sources) for each in flat]
