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
def test_sizes_names_and_averaging(kind, texture):
    transformer = clone(kind())
    rows = transformer.fit_transform([texture, ~texture, np.array([texture, ~texture])])
    assert rows.shape == (3, SIZES[kind]) == (3, len(set(transformer.get_feature_names_out())))
    assert_allclose(rows[2], rows[:2].mean(0), rtol=1e-5)


@pytest.mark.parametrize("wavelet", ["haar", "db2", "bior2.2"])
def test_wavelets(texture, wavelet):
    assert_allclose(
        f.WaveletEnergy(wavelet).transform([texture])[0],
        reference.wavelet_energy(texture, wavelet=wavelet).ravel(),
        rtol=1e-4,
    )


def test_cooccurrence(texture):
    ink, expected = texture[:12, :9].astype(int), []
    for d in (1, 2, 3, 4):
        for dy, dx in ((0, d), (-d, d), (-d, 0), (-d, -d)):
            counts = np.zeros((2, 2))
            for y, x in np.ndindex(ink.shape):
                if y + dy >= 0 and 0 <= x + dx < 9:
                    counts[ink[y, x], ink[y + dy, x + dx]] += 1
            expected += list(((counts + counts.T) / (2 * counts.sum()))[np.triu_indices(2)])
    assert_allclose(f.Cooccurrence().transform([ink])[0], expected, atol=1e-6)


def test_sobel_directions(texture):
    x, y = (ndimage.sobel(texture * 1.0, axis, mode="mirror")[32:64, :32] for axis in (1, 0))
    expected = np.bincount(
        (np.rint(np.arctan2(y, x) * 8 / np.pi) % 16).astype(int).ravel(), np.hypot(x, y).ravel()
    )
    assert_allclose(f.SobelRoberts().transform([texture])[0, 64:80], expected, rtol=1e-5)


def test_a_pipeline_from_pages(examples):
    samples = fwpy.read_dataset(examples / "writers")
    pipeline = make_pipeline(f.TextureBlocks(), f.GaborMoments(), fwpy.KNNClassifier(1, "chi2"))
    assert pipeline.fit(samples, [s.label for s in samples]).predict(
        [examples / "questioned.png"]
    ).tolist() == ["hand-b"]
