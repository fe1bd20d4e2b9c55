from functools import partial

import faiss
import numpy as np
import pytest

import fwcore
from bench import peers

BANK = fwcore.GaborBank()
# For a pixel: 27 one-dimensional filters a wavelength, of 11, 17 and 21 taps, counted folded (three
# operations a pair of taps); then for each channel its magnitude, masks and five tanh.
GABOR_FLOPS = 23 * (3 * (5 + 8 + 10) + 3) + 24 * (5 + 16 + 37)
IMAGES = [(side, "float32") for side in (100, 128, 333, 700, 1024, 2000, 4000)]
IMAGES += [(517, kind) for kind in ("uint8", "float64", "strided")]
ENGINES = {"OpenCV": peers.opencv_energies, "SciPy": peers.scipy_energies}


def ink(rng, *shape, kind="float32"):
    if kind == "strided":
        return ink(rng, *shape[:-1], 2 * shape[-1])[..., ::2]
    return (rng.random(shape) > 0.8).astype(kind)


@pytest.mark.parametrize(("side", "kind"), IMAGES)
def test_gabor_moments(race, rng, side, kind):
    image = ink(rng, side, side, kind=kind)
    others = {name: partial(peers.gabor_moments, engine, image) for name, engine in ENGINES.items()}
    ours = partial(fwcore.gabor_moments, image)
    title = f"Gabor moments of a {side} × {side} image ({kind})"
    race(ours, GABOR_FLOPS * image.size, title=title, agree=side < 600 and 1e-3, **others)


@pytest.mark.parametrize("aspect", [1, 0.5])
@pytest.mark.parametrize("side", [128, 333, 1024])
def test_gabor_energy(race, rng, side, aspect):
    image, bank = ink(rng, side, side), fwcore.GaborBank(aspect=aspect)
    others = {
        name: partial(peers.gabor_energy, engine, image, bank)
        for name, engine in ENGINES.items()
        if aspect == 1 or name == "SciPy"
    }
    title = f"Gabor energy of a {side} × {side} image, at an aspect of {aspect}"
    race(
        partial(fwcore.gabor_energy, image, bank), title=title, agree=side < 600 and 1e-3, **others
    )


@pytest.mark.parametrize(
    ("count", "kind"),
    [(1, "float32"), (64, "float32"), (256, "float32"), (3000, "float32"), (256, "uint8")],
)
def test_wavelet(race, rng, count, kind):
    images = ink(rng, count, 128, 128, kind=kind)
    race(
        partial(fwcore.wavelet_energy, images),
        title=f"Wavelet features of a batch of {count:,} ({kind})",
        moved=images.nbytes * (count > 1000),
        agree=1e-3,
        PyWavelets=partial(peers.wavelet_energy, images),
    )


@pytest.mark.parametrize("shape", [(1, 5000), (501, 2003)], ids=str)
def test_chi2(race, rng, shape):
    x, y = (rng.random((count, 120), np.float32) for count in shape)
    race(
        partial(fwcore.chi2_distances, x, y),
        6 * x.size * len(y),
        title=f"χ² between {len(x):,} and {len(y):,} rows",
        agree=1e-3,
        sklearn=partial(peers.chi2_distances, x, y),
    )


@pytest.mark.parametrize("rows", [5000, 100_000, 1_000_000])
@pytest.mark.parametrize("features", [32, 120, 400])
def test_knn(race, rng, features, rows):
    queries, gallery = (rng.random((count, features), np.float32) for count in (1000, rows))
    others = {
        "sklearn": partial(peers.sklearn_knn, queries, gallery, 10),
        "faiss": partial(peers.faiss_knn, queries, gallery, 10),
    }
    race(
        lambda: fwcore.knn(queries, gallery, 10)[0],
        2 * queries.size * rows,
        title=f"Neighbours of 1,000 rows among {rows:,}, with {features} features",
        agree=rows == 5000 and 1e-3,
        **others,
    )


@pytest.mark.parametrize("rows", [5000, 100_000, 1_000_000])
def test_one_query(race, rng, rows):
    gallery, flat = rng.random((rows, 120), np.float32), faiss.IndexFlatL2(120)
    flat.add(gallery)
    query = rng.random((1, 120), np.float32)
    race(
        partial(fwcore.KNNIndex(gallery).query, query, 10),
        title=f"Neighbours of one row among {rows:,}, with 120 features",
        moved=gallery.nbytes / 2 * (rows > 500_000),
        faiss=partial(flat.search, query, 10),
    )


@pytest.mark.parametrize("kernel", ["hinge_histograms", "ring_patterns", "gabor_statistics"])
def test_other_kernels(race, kernel):
    blobs = np.sin(np.arange(700) / 5) * np.sin(np.arange(900)[:, None] / 7) > 0.6
    race(partial(getattr(fwcore, kernel), blobs))


@pytest.mark.parametrize("kernel", ["gabor_moments", "wavelet_energy", "chi2_distances", "knn"])
def test_tiny_call(race, kernel):
    tiny = np.ones((8, 8), np.float32)
    more = {"wavelet_energy": [8], "chi2_distances": [tiny], "knn": [tiny, 1]}
    race(partial(getattr(fwcore, kernel), tiny, *more.get(kernel, [])))


@pytest.mark.parametrize("work", ["batch", "image", "chi2", "knn"])
def test_two_threads(race, rng, work):
    rows = rng.random((100_000, 120), np.float32)
    call = {
        "batch": partial(fwcore.gabor_moments, ink(rng, 400, 128, 128)),
        "image": partial(fwcore.gabor_moments, ink(rng, 2000, 2000)),
        "chi2": partial(fwcore.chi2_distances, rows[:1000], rows[:20_000]),
        "knn": partial(fwcore.knn, rows[:1000], rows, 10),
    }[work]
    race(partial(call, n_jobs=2), one_thread=call)
