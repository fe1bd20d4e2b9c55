"""Shahabi and Rahmati's method: texture features of six blocks, against each writer's mean."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

import fwcore
from fwpy import features
from fwpy.arrays import Indices, Rows
from fwpy.errors import InputError
from fwpy.features.transformer import TextureTransformer
from fwpy.papers.textures import handwriting_blocks
from fwpy.segment.page import PreparedPage
from fwpy.store.contents import Contents
from fwpy.store.vectors import float_rows, pack_floats
from fwpy.vectors import group_means, row_dots
from fwpy.writers.method import Distance, Matcher, WriterMethod
from fwpy.writers.roster import Ranking, Roster

BLOCKS = 6
FEATURE_SETS: dict[str, type[TextureTransformer]] = {
    "gabor-moments": features.GaborMoments,
    "gabor-energy": features.GaborEnergy,
    "fourier-gabor": features.FourierGabor,
    "symmetric-gabor": features.SymmetricGabor,
    "sigmoidal-gabor": features.SigmoidalGabor,
    "said": features.SaidGabor,
    "cooccurrence": features.Cooccurrence,
}


class BlockMethod(WriterMethod):
    def __init__(self, name: str, keep_print: bool, distance: Distance) -> None:
        """``name`` is a feature set, with any other wavelengths after it: "said:2.8,4.2"."""
        super().__init__(name, f"{name}-1", keep_print)
        kind, _, wavelengths = str(name).partition(":")
        if kind not in FEATURE_SETS:
            raise InputError(f"method must be auto, {', '.join(FEATURE_SETS)}; not {name!r}")
        self.features, self.distance = FEATURE_SETS[kind](), distance
        try:
            if wavelengths:
                self.features.set_params(wavelengths=tuple(map(float, wavelengths.split(","))))
            self._size = len(self.features.get_feature_names_out())
        except ValueError:
            raise InputError(f"{kind} cannot use the wavelengths {wavelengths!r}") from None

    def describe(self, page: PreparedPage) -> bytes:
        return pack_floats(self.features.transform(handwriting_blocks(page)))

    def blocks(self, descriptors: Sequence[bytes]) -> Rows:
        """(pages, 6, features)"""
        pages = [float_rows(descriptor, self._size, BLOCKS) for descriptor in descriptors]
        return np.array(pages, np.float32).reshape(-1, BLOCKS, self._size)

    def vectors(self, descriptors: Sequence[bytes]) -> Rows:
        return np.asarray(self.blocks(descriptors).mean(1))

    def learn(self, contents: Contents, descriptors: list[bytes], earlier: object) -> Matcher:
        return BlockMatcher(self, descriptors, Roster(contents))


class WriterMeans:
    """Each writer's mean features, and their variances for the weighted distance."""

    def __init__(self, blocks: Rows, writers: Indices) -> None:
        self.means = group_means(blocks, writers)
        own = group_means((blocks - self.means[writers]) ** 2, writers)
        # A few blocks can agree by chance, and one feature would then decide everything.
        self._weights = 1 / (0.5 * own + 0.5 * own.mean(0) + 1e-20).astype(float)

    def distances(self, queries: Rows, distance: Distance) -> NDArray[np.float64]:
        if distance == "chi2":
            return fwcore.chi2_distances(queries, self.means).astype(float)
        squares = ((self.means - query) ** 2 for query in queries)
        return np.array([row_dots(own, self._weights) for own in squares])


class BlockMatcher:
    def __init__(self, method: BlockMethod, descriptors: list[bytes], roster: Roster) -> None:
        self._method, self._roster = method, roster
        blocks, labelled = method.blocks(descriptors), roster.writer_of >= 0
        self._pages = blocks.mean(1)
        if labelled.any():
            writers = roster.writer_of[labelled].repeat(BLOCKS)
            self._writers = WriterMeans(np.concatenate(blocks[labelled]), writers)

    def rank(self, descriptor: bytes, top: int, calibration: object) -> Ranking:
        query = self._method.vectors([descriptor])
        distances = self._writers.distances(query, self._method.distance)[0]
        # The paper has no probabilities: these only share out the evidence among the enrolled.
        chances = softmax(-3 * np.log(distances + 1e-20))
        order = np.argsort(distances, kind="stable")[:top]
        return Ranking(order, distances[order], chances[order], 0.0)

    def best_samples(self, descriptor: bytes, writers: Indices) -> list[int]:
        query = self._method.vectors([descriptor])
        return self._roster.best_samples(
            writers, lambda own: -fwcore.chi2_distances(query, self._pages[own])
        )

    def search(self, descriptor: bytes, top: int) -> tuple[Indices, Rows]:
        query = self._method.vectors([descriptor])
        distances, samples = fwcore.knn(query, self._pages, min(top, len(self._pages)), "chi2")
        return samples[0].astype(np.intp), distances[0]
