"""Convolutional networks in integers, which give the same bits on every CPU."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from fwcore import _kernels
from fwcore._arrays import packed, whole
from fwcore._threads import run, spans, thread_count

_BLOCK = 16
_CACHE_LINE = 64
_MOST_LAYERS = 256
_MOST_CHANNELS = 4096
_MOST_WEIGHTS = 32768  # of one output channel, so that its sum fits 32 bits
_COARSEST = 256
# Each window computes its surroundings again, so windows are large. Their width bounds the memory,
# and their area the wait for Ctrl-C.
_WINDOW_SIDE = 4096
_PIXELS_A_THREAD = 1 << 18


@dataclass(frozen=True, eq=False)
class Layer:
    """One convolution of a `Network`, as plain data.

    Maps are numbered: 0 is the image, and i + 1 is what layer i makes. A map's level is the product
    of the strides that lead to it.

    Parameters
    ----------
    weights : integers of shape (out, in, k, k)
        From −127 to 127, with k up to 16. In a hidden layer, ``out`` is a multiple of 16.
    bias : integers of shape (out,)
        Added to the sum of products. At most 2²⁹ in magnitude.
    multipliers : integers of shape (out,)
        From 1 to 2²⁴. The sum is scaled by ``multipliers / 2**Layer.SHIFT`` and rounded half up.
    source : int, optional
        The map to read. By default it is the one just before.
    stride : {1, 2, 4, 8}
        The step between outputs, in pixels of the source.
    dilation : int
        The step between taps, up to 16. It is 1 in a layer that reads the image.
    skip : int, optional
        A hidden map of ``out`` channels to add to the sum. It is at this layer's level, or at twice
        that and enlarged by repeating its pixels.
    skip_gains : integers of shape (out,), optional
        What the skip is multiplied by, from −32767 to 32767.
    shuffle : {0, 1, 2, 4, 8, 16}
        0 makes a hidden layer, clamped to 0..127. Any other r, up to the level, makes an output
        layer: 128 is added, it is clamped to 0..255, and each r² channels become one plane that is
        r times as fine.

    Examples
    --------
    >>> import numpy as np
    >>> from fwcore import Layer
    >>> halve = Layer(np.ones((16, 1, 1, 1), int), [0] * 16, [2**Layer.SHIFT // 2] * 16)
    >>> halve.stride, halve.shuffle
    (1, 0)
    """

    SHIFT: ClassVar[int] = 22

    weights: NDArray[Any]
    bias: NDArray[Any]
    multipliers: NDArray[Any]
    source: int | None = None
    stride: int = 1
    dilation: int = 1
    skip: int | None = None
    skip_gains: NDArray[Any] | None = None
    shuffle: int = 0


@dataclass(frozen=True)
class _Map:
    channels: int
    level: int
    shuffle: int = 0

    def output_shape(self, height: int, width: int) -> tuple[int, ...]:
        step = self.level // self.shuffle
        return self.channels // self.shuffle**2, -(-height // step), -(-width // step)


class Network:
    """A convolutional network of 8-bit weights and 7-bit activations.

    Parameters
    ----------
    layers : iterable of Layer
        Up to 256, of which at least one is an output layer. They are checked and copied.

    Examples
    --------
    >>> import numpy as np
    >>> from fwcore import Layer, Network
    >>> mean = Layer(np.ones((1, 1, 2, 2), int), [0], [2**Layer.SHIFT // 4], stride=2, shuffle=1)
    >>> Network([mean])(np.full((2, 4), 20, np.uint8))[0].tolist()
    [[[138, 138]]]
    """

    def __init__(self, layers: Iterable[Layer]) -> None:
        checked: list[Layer] = []
        maps: list[_Map] = []
        for number, layer in enumerate(layers):
            try:
                checked.append(_checked(layer, number))
                maps = maps or [_Map(checked[0].weights.shape[1], 1)]
                maps.append(_map_of(checked[-1], maps))
            except ValueError as error:
                raise ValueError(f"layer {number}: {error}") from None
        self._outputs = [made for made in maps if made.shuffle]
        if not self._outputs:
            raise ValueError("a network needs an output layer, which is one with shuffle >= 1")
        whole(len(checked), "the number of layers", most=_MOST_LAYERS)
        self.layers = tuple(checked)
        self._planes = maps[0].channels
        size = _kernels.pack_network(self.layers, self._planes, None)
        room = np.empty(size + _CACHE_LINE, np.uint8)
        self._packed = room[-room.ctypes.data % _CACHE_LINE :]
        _kernels.pack_network(self.layers, self._planes, self._packed)

    def __reduce__(self) -> tuple[Any, ...]:
        return Network, (self.layers,)

    def __call__(
        self, image: ArrayLike, *, windows: Iterable[Sequence[int]] | None = None, n_jobs: int = 1
    ) -> list[NDArray[np.uint8]]:
        """Run the network on one image.

        Parameters
        ----------
        image : uint8 array of shape (H, W) or (planes, H, W)
            The first layer sees ``image >> 1``, with zeros around it.
        windows : iterable of (left, top, right, bottom), optional
            Boxes of pixels that do not overlap. Only their part of each output is computed, with
            the same bits as in the whole, and the rest is 0.
        n_jobs : int
            The number of threads, or -1 for every core. It changes no bit of the result.

        Returns
        -------
        list of uint8 arrays
            Each output layer's logits plus 128, of shape (planes, ⌈H r / level⌉, ⌈W r / level⌉)
            for a shuffle of r.
        """
        pixels = np.asarray(image)
        if pixels.dtype != np.uint8:
            raise ValueError(f"the image must be uint8, not {pixels.dtype}")
        planes = pixels[None] if pixels.ndim == 2 else pixels
        if planes.ndim != 3 or len(planes) != self._planes or not planes.size:
            raise ValueError(
                f"the image must have shape ({self._planes}, H, W) with H, W >= 1,"
                f" not {pixels.shape}"
            )
        planes = packed(planes, np.uint8)
        _, height, width = planes.shape
        blank = np.empty if windows is None else np.zeros
        outputs = [blank(made.output_shape(height, width), np.uint8) for made in self._outputs]

        def work(window: tuple[tuple[int, int], tuple[int, int]]) -> None:
            (top, bottom), (left, right) = window
            _kernels.run_network(self._packed, planes, left, top, right, bottom, outputs)

        threads = min(thread_count(n_jobs), 1 + height * width // _PIXELS_A_THREAD)
        parts = []
        for left, top, right, bottom in [(0, 0, width, height)] if windows is None else windows:
            if not (0 <= left < right <= width and 0 <= top < bottom <= height):
                raise ValueError(f"the window {left, top, right, bottom} is not within the image")
            tall = bottom - top >= right - left
            rows = spans(bottom - top, _WINDOW_SIDE, threads if tall else 1)
            columns = spans(right - left, _WINDOW_SIDE, 1 if tall else threads)
            for (y0, y1), (x0, x1) in itertools.product(rows, columns):
                parts.append(((top + y0, top + y1), (left + x0, left + x1)))
        run(work, parts, threads)
        return outputs


def _integers(
    values: ArrayLike, name: str, least: int, most: int, dtype: DTypeLike
) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integers, not {array.dtype}")
    if array.size and not least <= int(array.min()) <= int(array.max()) <= most:
        raise ValueError(f"{name} must be from {least} to {most}")
    copy = array.astype(dtype, order="C")
    copy.flags.writeable = False
    return copy


def _one_of(value: int, name: str, choices: tuple[int, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
    return int(value)


def _checked(layer: Layer, number: int) -> Layer:
    """A copy of the layer with its source named, and with the types and ranges that the C takes."""
    weights = _integers(layer.weights, "weights", -127, 127, np.int8)
    if weights.ndim != 4 or weights.shape[2] != weights.shape[3]:
        raise ValueError(f"weights must have shape (out, in, k, k), not {weights.shape}")
    channels, inputs, side, _ = weights.shape
    whole(channels, "the number of output channels", most=_MOST_CHANNELS)
    whole(inputs, "the number of input channels", most=_MOST_CHANNELS)
    whole(side, "the side of the filter", most=16)
    whole(weights[0].size, "the number of weights of a channel", most=_MOST_WEIGHTS)

    def by_channel(values: ArrayLike, name: str, least: int, most: int) -> NDArray[Any]:
        array = _integers(values, name, least, most, np.int32)
        if array.shape != (channels,):
            raise ValueError(f"{name} must have shape ({channels},), not {array.shape}")
        return array

    gains = layer.skip_gains
    if (layer.skip is None) != (gains is None):
        raise ValueError("skip and skip_gains must be given together")
    source = number if layer.source is None else whole(layer.source, "source", 0, number)
    return replace(
        layer,
        weights=weights,
        bias=by_channel(layer.bias, "bias", -(2**29), 2**29),
        multipliers=by_channel(layer.multipliers, "multipliers", 1, 2**24),
        source=source,
        stride=_one_of(layer.stride, "stride", (1, 2, 4, 8)),
        dilation=whole(layer.dilation, "dilation", most=16 if source else 1),
        skip=None if layer.skip is None else whole(layer.skip, "skip", 1, number),
        skip_gains=None if gains is None else by_channel(gains, "skip_gains", -32767, 32767),
        shuffle=_one_of(layer.shuffle, "shuffle", (0, 1, 2, 4, 8, 16)),
    )


def _map_of(layer: Layer, maps: list[_Map]) -> _Map:
    """The map that a checked layer makes, if the layer fits the maps before it."""
    channels, inputs = layer.weights.shape[:2]
    source = maps[layer.source or 0]
    skip = maps[layer.skip or 0]
    level = whole(source.level * layer.stride, "the level", most=_COARSEST)
    if source.shuffle or skip.shuffle:
        raise ValueError("an output layer cannot be a source or a skip")
    if inputs != source.channels:
        raise ValueError(f"weights take {inputs} channels, but the source has {source.channels}")
    if layer.skip and (skip.channels != channels or skip.level not in (level, 2 * level)):
        raise ValueError(
            f"the skip must have {channels} channels at level {level} or {2 * level},"
            f" not {skip.channels} at level {skip.level}"
        )
    whole(layer.shuffle, "shuffle", 0, level)
    multiple = layer.shuffle**2 or _BLOCK
    if channels % multiple:
        raise ValueError(f"the output channels must be a multiple of {multiple}, not {channels}")
    return _Map(channels, level, layer.shuffle)
