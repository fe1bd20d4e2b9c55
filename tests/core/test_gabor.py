import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

import fwcore

TOLERANCE = {"rtol": 1e-4, "atol": 1e-6}
WIDTHS = [1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 47, 63, 64, 65, 127, 128, 129, 130, 254, 255]
HEIGHTS = [1, 2, 8, 21, 32, 33, 70]
SHAPES = [(5, width) for width in WIDTHS] + [(height, 6) for height in HEIGHTS]
BANKS = [
    {"wavelengths": (3.0,), "orientations": 1},
    {"wavelengths": (2.0, 9.5), "orientations": 5},
    {"wavelengths": (32, 4), "orientations": 4, "sigma_ratio": 0.4},
    {"orientations": 6},
    {"aspect": 0.5},
    {"wavelengths": (4,), "orientations": 3, "aspect": 2},
]


@pytest.mark.parametrize("shape", SHAPES)
def test_sizes_around_the_vector_and_the_strip(rng, shape):
    image = rng.random(shape)
    energy = abs(reference.gabor_responses(image))
    moments = reference.gabor_moments(image)

    assert_allclose(fwcore.gabor_energy(image), energy, **TOLERANCE)
    assert_allclose(fwcore.gabor_moments(image), moments, **TOLERANCE)


@pytest.mark.parametrize("bank", BANKS)
@pytest.mark.parametrize("shape", [(1, 3), (37, 340)])
def test_other_banks(rng, bank, shape):
    image = rng.random(shape)
    filters = fwcore.GaborBank(**bank)
    energy = abs(reference.gabor_responses(image, **bank))
    moments = reference.gabor_moments(image, **bank)

    assert_allclose(fwcore.gabor_energy(image, filters), energy, **TOLERANCE)
    assert_allclose(fwcore.gabor_moments(image, filters), moments, **TOLERANCE)


@pytest.mark.parametrize("wavelength", [0.9, 2.8, 5.6, 9.3, 20])
@pytest.mark.parametrize("shape", [(1, 1), (14, 17), (45, 109), (150, 131)])
def test_tiles_of_every_size_join_up(rng, wavelength, shape):
    image = rng.random(shape)
    bank = {"wavelengths": (wavelength,), "orientations": 5, "aspect": 0.5}
    expected = abs(reference.gabor_responses(image, **bank))

    found = fwcore.gabor_energy(image, fwcore.GaborBank(**bank))

    assert_allclose(found, expected, **TOLERANCE)


@pytest.mark.parametrize("epsilon", [0, 0.05, 0.25, 0.29, 0.4, 2, 60, -0.25])
def test_tanh_is_right_from_linear_to_saturated(epsilon):
    stripes = (np.arange(90) % 4.2 < 2.1) & (np.arange(40)[:, None] > 25)
    expected = reference.gabor_moments(stripes, epsilon)
    assert_allclose(fwcore.gabor_moments(stripes, epsilon=epsilon), expected, **TOLERANCE)


@pytest.mark.parametrize("aspect", [1, 0.5])
@pytest.mark.parametrize("response", ["energy", "even", "sigmoid"])
def test_statistics(rng, response, aspect):
    image = rng.random((35, 140)) > 0.7
    responses = 3 * reference.gabor_responses(image, aspect=aspect)
    saturated = abs(np.tanh(responses.real))
    smoothed = [reference.convolve(plane, np.ones((3, 3)) / 9) for plane in saturated]
    planes = {"energy": abs(responses), "even": abs(responses.real), "sigmoid": smoothed}
    expected = np.ravel([(plane.mean(), plane.std()) for plane in planes[response]])

    found = fwcore.gabor_statistics(image, fwcore.GaborBank(aspect=aspect), response, gain=3)

    assert_allclose(found, expected, **TOLERANCE)


@pytest.mark.parametrize("aspect", [1, 0.5])
@pytest.mark.parametrize("kernel", [fwcore.gabor_moments, fwcore.gabor_energy])
def test_threads_and_batches_change_no_bit(rng, kernel, aspect):
    images, bank = rng.random((3, 130, 260), np.float32), fwcore.GaborBank(aspect=aspect)
    alone = np.array([kernel(image, bank) for image in images])
    for n_jobs in (1, 2, 5):
        assert_array_equal(kernel(images, bank, n_jobs=n_jobs), alone)
        assert_array_equal(kernel(images[0], bank, n_jobs=n_jobs), alone[0])


@pytest.mark.parametrize(
    "bank",
    [
        {"wavelengths": ()},
        {"wavelengths": (0,)},
        {"wavelengths": (np.nan,)},
        {"wavelengths": (1e5,)},
        {"orientations": 0},
        {"orientations": 2.5},
        {"aspect": -1},
    ],
)
def test_a_senseless_bank_is_refused(bank):
    with pytest.raises(ValueError, match="must"):
        fwcore.GaborBank(**bank)
