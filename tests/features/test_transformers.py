import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose
from scipy import ndimage
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fwpy
from fwpy import features as f

SIZES = {
    f.GaborMoments: 120,
    f.GaborEnergy: 48,
    f.FourierGabor: 15,
    f.SymmetricGabor: 48,
    f.SigmoidalGabor: 48,
    f.SaidGabor: 32,
    f.Cooccurrence: 48,
    f.WaveletEnergy: 400,
    f.SobelRoberts: 512,
}


@pytest.fixture
def texture(rng):
    return rng.random((128, 128)) > 0.7


@pytest.mark.parametrize("kind", SIZES)
def test_each_feature_has_a_name_of_its_own(kind, texture):
    transformer = clone(kind())

    rows = transformer.fit_transform([texture, ~texture, np.array([texture, ~texture])])

    assert rows.shape == (3, SIZES[kind])
    assert len(set(transformer.get_feature_names_out())) == SIZES[kind]


@pytest.mark.parametrize("kind", SIZES)
def test_a_stack_of_textures_is_averaged(kind, texture):
    stack = np.array([texture, ~texture])
    rows = kind().fit_transform([texture, ~texture, stack])
    assert_allclose(rows[2], rows[:2].mean(0), rtol=1e-5)


@pytest.mark.parametrize("wavelet", ["haar", "db2", "bior2.2"])
def test_wavelets(texture, wavelet):
    expected = reference.wavelet_energy(texture, wavelet=wavelet).ravel()
    (found,) = f.WaveletEnergy(wavelet).transform([texture])
    assert_allclose(found, expected, rtol=1e-4)


def pair_shares(ink, down, right):
    """How often paper meets paper, paper meets ink and ink meets ink at an offset."""
    counts = np.zeros((2, 2))
    for y, x in np.ndindex(ink.shape):
        if y + down >= 0 and 0 <= x + right < ink.shape[1]:
            counts[ink[y, x], ink[y + down, x + right]] += 1
    symmetric = (counts + counts.T) / (2 * counts.sum())
    return symmetric[np.triu_indices(2)]


def test_cooccurrence(texture):
    ink = texture[:12, :9].astype(int)
    directions = [(0, 1), (-1, 1), (-1, 0), (-1, -1)]
    expected = [
        pair_shares(ink, distance * down, distance * right)
        for distance in (1, 2, 3, 4)
        for down, right in directions
    ]

    (found,) = f.Cooccurrence().transform([ink])

    assert_allclose(found, np.ravel(expected), atol=1e-6)


def test_sobel_directions(texture):
    fifth_block = np.s_[32:64, :32]
    across = ndimage.sobel(texture * 1.0, axis=1, mode="mirror")[fifth_block].ravel()
    down = ndimage.sobel(texture * 1.0, axis=0, mode="mirror")[fifth_block].ravel()
    directions = np.rint(np.arctan2(down, across) * 8 / np.pi).astype(int) % 16
    expected = np.bincount(directions, weights=np.hypot(across, down))

    (found,) = f.SobelRoberts().transform([texture])

    assert_allclose(found[64:80], expected, rtol=1e-5)


def test_a_pipeline_from_pages(examples):
    samples = fwpy.read_dataset(examples / "writers")
    pipeline = make_pipeline(f.TextureBlocks(), f.GaborMoments(), fwpy.KNNClassifier(1, "chi2"))

    pipeline.fit(samples, [sample.label for sample in samples])

    assert pipeline.predict([examples / "questioned.png"]).tolist() == ["hand-b"]
