"""Random numbers and random fields, cheap enough to draw beside a training step."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Field = NDArray[Any]  # of float32, which NumPy's types lose track of in arithmetic with scalars


class Chance:
    """A seeded source of the few kinds of randomness that the composites use."""

    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self._noise = self.rng.standard_normal((1024, 1024), np.float32)

    def odds(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def scale(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return math.exp(self.between(math.log(low), math.log(high)))

    def below(self, count: int) -> int:
        return int(self.rng.random() * count)

    def around(self, deviation: float) -> float:
        return deviation * self.rng.standard_normal()

    def window(self, field: Field, shape: tuple[int, ...]) -> Field:
        top = self.below(field.shape[0] - shape[0] + 1)
        left = self.below(field.shape[1] - shape[1] + 1)
        return field[top : top + shape[0], left : left + shape[1]]

    def noise(self, shape: tuple[int, ...]) -> Field:
        """White noise of unit variance. It is a view, which must not be written to."""
        return self.window(self._noise, shape)

    def waves(self, shape: tuple[int, ...], length: float, stretch: float = 1.0) -> Field:
        """Noise of about unit variance that is smooth over ``length`` pixels."""
        rows = int(shape[0] / length) + 2
        columns = int(shape[1] / (length * stretch)) + 2
        knots = Image.fromarray(self.rng.standard_normal((rows, columns), np.float32))
        return np.array(knots.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))

    def clouds(self, shape: tuple[int, ...], longest: float, roughness: float) -> Field:
        """Noise at every scale up to ``longest``; each octave is ``roughness`` times the last."""
        total = np.zeros(shape, np.float32)
        strength = 1.0
        while longest >= 1.5:
            total += strength * self.waves(shape, longest)
            strength *= roughness
            longest /= 2
        return np.asarray(total / total.std(), np.float32)
