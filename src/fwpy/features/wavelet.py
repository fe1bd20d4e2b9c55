"""The font paper's wavelet features."""

from itertools import product
from typing import Any

import numpy as np
import pywt
from numpy.typing import NDArray

import fwcore
from fwpy.features.transformer import Features, TextureTransformer


class WaveletEnergy(TextureTransformer):
    """The font paper's features: detail and packet energies of each block of a texture.

    Parameters
    ----------
    wavelet : str, default "haar"
        Any discrete wavelet of PyWavelets, extended periodically. Haar is far the fastest.
    block : int, default 32
        The side of a block, in pixels. It must divide the sides, and be halved evenly at each
        level.
    levels : int, default 3
        The number of levels of details.
    packet_level : int, default 2
        The level of the packets, of which there are 4 to that power.
    size : int, default 128
        The side of a texture, in pixels.
    n_jobs : int, default 1
        The number of threads, or −1 for every core.

    Examples
    --------
    >>> import numpy as np
    >>> from fwpy.features import WaveletEnergy
    >>> WaveletEnergy("db2").transform([np.eye(128)]).shape
    (1, 400)
    """

    def __init__(
        self,
        wavelet: str = "haar",
        block: int = 32,
        levels: int = 3,
        packet_level: int = 2,
        size: int = 128,
        n_jobs: int = 1,
    ) -> None:
        self.wavelet = wavelet
        self.block = block
        self.levels = levels
        self.packet_level = packet_level
        self.size = size
        self.n_jobs = n_jobs

    def _features(self, textures: NDArray[Any]) -> Features:
        if textures.shape[1:] != (self.size, self.size):
            raise ValueError(
                f"textures must be {self.size} × {self.size}, or size= must say otherwise, "
                f"not {textures.shape[1:]}"
            )
        # The kernel also checks the sizes and the values for the other wavelets.
        haar = fwcore.wavelet_energy(
            textures, self.block, self.levels, self.packet_level, n_jobs=self.n_jobs
        )
        if self.wavelet in ("haar", "db1"):
            return haar.reshape(len(textures), -1)
        side = self.size // self.block
        blocks = textures.astype(np.float32).reshape(-1, side, self.block, side, self.block)
        depth = max(self.levels, self.packet_level)
        tree = pywt.WaveletPacket2D(blocks.swapaxes(2, 3), self.wavelet, "periodization", depth)
        energies = [np.square(tree[path].data).sum((-2, -1)) for path in self._details()]
        energies += [np.square(tree[path].data).mean((-2, -1)) for path in self._packets()]
        return np.stack(energies, -1).reshape(len(textures), -1)

    def _details(self) -> list[str]:
        return ["a" * level + band for level in range(self.levels) for band in "hvd"]

    def _packets(self) -> list[str]:
        return ["".join(path) for path in product("ahvd", repeat=self.packet_level)]

    def _names(self) -> list[str]:
        parts = [f"detail_{path}" for path in self._details()]
        parts += [f"packet_{path}" for path in self._packets()]
        blocks = (self.size // max(self.block, 1)) ** 2
        return [f"b{block}_{part}" for block in range(blocks) for part in parts]
