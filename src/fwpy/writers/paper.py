"""Shahabi and Rahmati's method: texture features of six blocks, against each writer's mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import fwcore
from fwpy import features
from fwpy.errors import InputError, StoreError
from fwpy.features.transformer import TextureTransformer
from fwpy.learn.whitening import Rows, group_means
from fwpy.page.prepare import PreparedPage
from fwpy.page.textures import handwriting_blocks
from fwpy.writers.roster import Indices, Ranking, Roster

Distance = Literal["chi2", "weighted-euclidean"]
BLOCKS = 6
FEATURE_SETS: dict[str, TextureTransformer] = {
    "gabor-moments": features.GaborMoments(),
    "gabor-energy": features.GaborEnergy(),
    "fourier-gabor": features.FourierGabor(),
    "symmetric-gabor": features.SymmetricGabor(),
    "sigmoidal-gabor": features.SigmoidalGabor(),
    "said": features.SaidGabor(),
    "cooccurrence": features.Cooccurrence(),
}


@dataclass(frozen=True)
class BlockMethod:
    version: str
    features: TextureTransformer

    @classmethod
    def named(cls, name: str) -> "BlockMethod":
        """A feature set, with other wavelengths after a colon: "gabor-moments:2.8,4.2"."""
        kind, _, wavelengths = str(name).partition(":")
        if kind not in FEATURE_SETS:
            raise InputError(f"method must be auto, {', '.join(FEATURE_SETS)}; not {name!r}")
        chosen = FEATURE_SETS[kind]
        if wavelengths:
            try:
                chosen = type(chosen)().set_params(
                    wavelengths=tuple(map(float, wavelengths.split(",")))
                )
                chosen.get_feature_names_out()
            except ValueError:
                raise InputError(f"{kind} cannot use the wavelengths {wavelengths!r}") from None
        return cls(f"{name}-1", chosen)

    def describe(self, page: PreparedPage) -> bytes:
        return self.features.transform(handwriting_blocks(page)).astype("<f4").tobytes()

    def blocks(self, descriptors: Sequence[bytes]) -> Rows:
        """(pages, 6, features)"""
        size = len(self.features.get_feature_names_out())
        if any(len(descriptor) != 4 * BLOCKS * size for descriptor in descriptors):
            raise StoreError("a stored descriptor is damaged: it has the wrong size")
        return np.frombuffer(b"".join(descriptors), "<f4").reshape(-1, BLOCKS, size)

    def vectors(self, descriptors: Sequence[bytes]) -> Rows:
        return np.asarray(self.blocks(descriptors).mean(1))


class WriterMeans:
    """Each writer's mean features, and their variances for the weighted distance."""

    def __init__(self, blocks: Rows, writers: Indices) -> None:
        self.means = group_means(blocks, writers)
        own = group_means((blocks - self.means[writers]) ** 2, writers)
        # A few blocks can agree by chance, and one feature would then decide everything.
        self._weights = 1 / (0.5 * own + 0.5 * own.mean(0) + 1e-20).astype(float)

    def distances(self, queries: Rows, distance: str) -> NDArray[np.float64]:
        if distance == "chi2":
            return fwcore.chi2_distances(queries, self.means).astype(float)
        if distance != "weighted-euclidean":
            raise InputError(f"distance must be 'chi2' or 'weighted-euclidean', not {distance!r}")
        return np.array(
            [np.einsum("ij,ij->i", (self.means - query) ** 2, self._weights) for query in queries]
        )


class BlockMatcher:
    def __init__(self, method: BlockMethod, descriptors: list[bytes], roster: Roster) -> None:
        self._method, self._roster = method, roster
        blocks, labelled = method.blocks(descriptors), roster.writer_of >= 0
        self._pages = blocks.mean(1)
        if labelled.any():
            self._writers = WriterMeans(
                np.concatenate(blocks[labelled]), roster.writer_of[labelled].repeat(BLOCKS)
            )

    def rank(self, descriptor: bytes, top: int, distance: str) -> Ranking:
        distances = self._writers.distances(self._method.vectors([descriptor]), distance)[0]
        # The paper has no probabilities: these only share out the evidence among the enrolled.
        chances = softmax(-3 * np.log(distances + 1e-20))
        order = np.argsort(distances, kind="stable")[:top]
        return Ranking(order, distances[order], chances[order], 0.0)

    def best_samples(self, descriptor: bytes, writers: Indices) -> list[int]:
        query = self._method.vectors([descriptor])
        return [
            int(own[fwcore.chi2_distances(query, self._pages[own]).argmin()])
            for own in map(self._roster.samples, writers.tolist())
        ]

    def search(self, descriptor: bytes, top: int) -> tuple[Indices, Rows]:
        distances, samples = fwcore.knn(
            self._method.vectors([descriptor]), self._pages, min(top, len(self._pages)), "chi2"
        )
        return samples[0].astype(np.intp), distances[0]
