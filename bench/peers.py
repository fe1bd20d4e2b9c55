"""The same work on stock libraries, written to be as fast as they allow."""

from functools import cache

import cv2
import faiss
import numpy as np
import pywt
from scipy import fft
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.neighbors import NearestNeighbors

import fwcore

MIRROR = cv2.BORDER_REFLECT_101
ONES, STEP, OUTER = np.float32([[1, 1, 1], [-1, 0, 1], [1, 0, 1]])
MASKS = [
    np.outer(*pair)
    for pair in ((ONES, ONES), (STEP, ONES), (ONES, STEP), (OUTER, ONES), (STEP, STEP))
]


@cache
def _taps(bank, wavelength, theta):
    x = np.arange(-bank.radius(wavelength), bank.radius(wavelength) + 1)
    envelope = np.exp(-(x**2) / (2 * (bank.sigma_ratio * wavelength) ** 2))
    waves = [np.exp(2j * np.pi * x * f / wavelength) for f in (np.cos(theta), -np.sin(theta))]
    return [
        np.float32(part * envelope / envelope.sum()) for w in waves for part in (w.real, w.imag)
    ]


def opencv_energies(image, bank):
    """Yield channels and energies from sepFilter2D, sharing the passes of θ and π − θ."""
    n = bank.orientations

    def filtered(pair):
        return cv2.sepFilter2D(image, -1, *pair, borderType=MIRROR)

    for index, (wavelength, theta) in enumerate(bank.channels):
        k = index % n + 1
        if n / 2 < k < n:
            continue
        cx, sx, cy, sy = _taps(bank, wavelength, theta)
        if k in (n / 2, n):
            pairs = [(cx, cy), (sx, cy) if k == n else (cx, sy)]
            yield index, cv2.magnitude(*map(filtered, pairs))
            continue
        pairs = (cx, cy), (sx, sy), (sx, cy), (cx, sy)
        cc, ss, sc, cs = map(filtered, pairs)
        yield index, cv2.magnitude(cc - ss, sc + cs)
        yield index + n - 2 * k, cv2.magnitude(cc + ss, sc - cs)


@cache
def _spectra(bank, shape):
    return [
        fft.fft2(bank.kernel(*channel).astype(np.complex64), shape) for channel in bank.channels
    ]


def scipy_energies(image, bank):
    """The same from one forward FFT and cached filter spectra."""
    margin = bank.radius(max(bank.wavelengths))
    shape = tuple(fft.next_fast_len(size + 2 * margin) for size in image.shape)
    spectrum = fft.fft2(np.pad(image, margin, "reflect"), shape)
    for index, gains in enumerate(_spectra(bank, shape)):
        start = margin + bank.radius(bank.channels[index][0])
        response = fft.ifft2(spectrum * gains, overwrite_x=True)
        yield index, np.abs(response[start:, start:][: image.shape[0], : image.shape[1]])


def gabor_energy(energies, image, bank):
    out = np.empty((len(bank), *image.shape), np.float32)
    for index, energy in energies(np.asarray(image, np.float32), bank):
        out[index] = energy
    return out


def gabor_moments(energies, image):
    out, moment = np.empty((24, 5), np.float32), np.empty(image.shape, np.float32)
    for index, energy in energies(np.asarray(image, np.float32), fwcore.GaborBank()):
        for m, mask in enumerate(MASKS):
            cv2.filter2D(energy, -1, mask / 4, moment, borderType=MIRROR)
            moment -= np.float32(cv2.mean(moment)[0])
            out[index, m] = cv2.norm(np.tanh(moment, out=moment), cv2.NORM_L1) / moment.size
    return out.ravel()


def wavelet_energy(images):
    count, height, width = images.shape
    blocks = (
        images.reshape(count, height // 32, 32, width // 32, 32).swapaxes(2, 3).reshape(-1, 32, 32)
    )

    def step(planes):
        low, details = pywt.dwt2(planes, "haar")
        return [low, *details]

    def energy(planes):
        return np.einsum("nij,nij->n", planes, planes)

    first = step(blocks)
    packets = [packet for band in first for packet in step(band)]
    sums = [energy(packet) for packet in packets]
    details = [*map(energy, first[1:]), *sums[1:4], *map(energy, step(packets[0])[1:])]
    return np.stack(details + [total / 64 for total in sums], -1).reshape(count, -1, 25)


def chi2_distances(x, y):
    return -additive_chi2_kernel(x, y)


def sklearn_knn(queries, gallery, k):
    return NearestNeighbors(n_neighbors=k, algorithm="brute").fit(gallery).kneighbors(queries)[0]


def faiss_knn(queries, gallery, k):
    return np.sqrt(faiss.knn(queries, gallery, k)[0])


def opencv_preparation(pixels):
    """An adaptive threshold, one rotation and connected components."""
    ink = cv2.adaptiveThreshold(
        pixels, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 51, 15
    )
    height, width = ink.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 2, 1)
    return cv2.connectedComponentsWithStats(
        cv2.warpAffine(ink, turn, (width, height), flags=cv2.INTER_NEAREST)
    )
