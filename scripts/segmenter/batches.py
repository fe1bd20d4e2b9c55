"""Training batches. A composite costs as much to make as to learn from, so each is used again."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fwpy.synth.composites.scene import Composer
from fwpy.synth.composites.view import SIDE

# A batch's number of crops, and their height and width. The low ones are like a single line's.
SHAPES = [(8, 192, 192)] * 6 + [(5, 256, 256), (16, 64, 256)]
FRESH = 2  # new composites a step
KEPT = 3000


class Batches:
    def __init__(self, composer: Composer) -> None:
        self.composer = composer
        self.kept: list[tuple[np.ndarray, ...]] = []
        for _ in range(300):
            self._compose()

    def _compose(self) -> None:
        pixels, truth = self.composer.compose()
        planes = truth.text, truth.height, truth.handwritten, truth.light, truth.angle
        cells = np.array([*planes, *truth.offsets], np.float16)
        ink = (255 * truth.ink).astype(np.uint8)
        composite = ~pixels >> 1, ink, (255 * truth.core).astype(np.uint8), cells
        if len(self.kept) < KEPT:
            self.kept.append(composite)
        else:
            self.kept[self.composer.chance.below(KEPT)] = composite

    def draw(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The darkness, and the true ink, cores and cells, all laid out as the network has them."""
        chance = self.composer.chance
        for _ in range(FRESH):
            self._compose()
        crops = []
        count, height, width = SHAPES[chance.below(len(SHAPES))]
        for _ in range(count):
            top = 4 * chance.below((SIDE - height) // 4 + 1)
            left = 4 * chance.below((SIDE - width) // 4 + 1)
            parts = zip(self.kept[chance.below(len(self.kept))], (1, 1, 2, 4), strict=True)
            crops.append(
                [
                    a[..., top // s : (top + height) // s, left // s : (left + width) // s]
                    for a, s in parts
                ]
            )
        darkness, ink, core, cells = (
            torch.from_numpy(np.array(p)) for p in zip(*crops, strict=True)
        )
        return (
            darkness[:, None] / 128,
            functional.pixel_unshuffle(ink[:, None], 4).contiguous(
                memory_format=torch.channels_last
            )
            / 255,
            functional.pixel_unshuffle(core[:, None], 2).contiguous(
                memory_format=torch.channels_last
            )
            / 255,
            cells.float(),
        )
