"""Plain float64 and int64 versions of the kernels, written from their definitions."""

import numpy as np
import pywt
from scipy import signal

MASKS = np.array(
    [
        [[1, 1, 1], [1, 1, 1], [1, 1, 1]],
        [[-1, -1, -1], [0, 0, 0], [1, 1, 1]],
        [[-1, 0, 1], [-1, 0, 1], [-1, 0, 1]],
        [[1, 1, 1], [0, 0, 0], [1, 1, 1]],
        [[1, 0, -1], [0, 0, 0], [-1, 0, 1]],
    ]
)


def convolve(image, kernel):
    padded = np.pad(image, len(kernel) // 2, "reflect")
    return signal.convolve(padded, kernel, "valid")


def gabor_responses(image, wavelengths=(2.8, 4.2, 5.6), orientations=8, sigma_ratio=0.56, aspect=1):
    image = np.asarray(image, np.float32).astype(float)
    responses = []
    for wavelength in wavelengths:
        sigma = sigma_ratio * wavelength
        radius = int(np.ceil(3 * sigma / min(aspect, 1)))
        y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        for k in range(1, orientations + 1):
            theta = k * np.pi / orientations
            u, v = x * np.cos(theta) - y * np.sin(theta), x * np.sin(theta) + y * np.cos(theta)
            envelope = np.exp(-(u**2 + aspect**2 * v**2) / (2 * sigma**2))
            kernel = envelope / envelope.sum() * np.exp(2j * np.pi * u / wavelength)
            responses.append(convolve(image, kernel))
    return np.array(responses)


def gabor_moments(image, epsilon=0.25, **bank):
    moments = [convolve(e, mask) for e in abs(gabor_responses(image, **bank)) for mask in MASKS]
    return np.array([abs(np.tanh(epsilon * (m - m.mean()))).mean() for m in moments])


def wavelet_energy(image, block=32, levels=3, packet_level=2, wavelet="haar"):
    image = np.asarray(image, np.float32).astype(float)
    rows = []
    for y, x in np.ndindex(image.shape[0] // block, image.shape[1] // block):
        tile = image[y * block : (y + 1) * block, x * block : (x + 1) * block]
        tree = pywt.WaveletPacket2D(tile, wavelet, "periodization", max(levels, packet_level, 1))
        details = [tree["a" * level + band].data for level in range(levels) for band in "hvd"]
        packets = [node.data for node in tree.get_level(packet_level, "natural")]
        rows.append([(d**2).sum() for d in details] + [(p**2).mean() for p in packets])
    return np.array(rows)


def distances(queries, gallery, metric):
    x = np.asarray(queries, np.float32).astype(float)[:, None]
    y = np.asarray(gallery, np.float32).astype(float)[None]
    if metric == "euclidean":
        return np.sqrt(((x - y) ** 2).sum(-1))
    if metric == "chi2":
        return ((x - y) ** 2 / np.where(x + y == 0, 1, x + y)).sum(-1)
    lengths = np.linalg.norm(x, axis=-1) * np.linalg.norm(y, axis=-1)
    return 1 - (x * y).sum(-1) / np.where(lengths == 0, 1, lengths)


def network(layers, image):
    """Each output layer's planes, from whole maps in int64."""
    maps = [np.reshape(image, (-1, *np.shape(image)[-2:])).astype(np.int64) // 2]
    levels, outputs = [1], []
    for layer in layers:
        source = -1 if layer.source is None else layer.source
        stride, dilation, side = layer.stride, layer.dilation, layer.weights.shape[-1]
        levels.append(levels[source] * stride)
        height, width = (-(-size // levels[-1]) for size in maps[0].shape[1:])
        padding = max(dilation * (side - 1) + 2 - stride, 0) // 2, dilation * side + stride
        padded = np.pad(maps[source], [(0, 0), padding, padding])
        sums = np.zeros((height, width, len(layer.weights)), np.int64) + layer.bias
        for y, x in np.ndindex(side, side):
            taps = padded[:, y * dilation :: stride, x * dilation :: stride][:, :height, :width]
            # These sums are far below 2^53, so float64 holds them exactly and BLAS makes them fast.
            weights = layer.weights[:, :, y, x].astype(float)
            sums += np.tensordot(taps.astype(float), weights, (0, 1)).astype(np.int64)
        if layer.skip is not None:
            times = levels[layer.skip] // levels[-1]
            skip = maps[layer.skip].repeat(times, 1).repeat(times, 2)[:, :height, :width]
            sums += skip.transpose(1, 2, 0) * layer.skip_gains
        values = ((sums * layer.multipliers + 2**21) // 2**22).transpose(2, 0, 1)
        maps.append(values.clip(0, 127))
        if r := layer.shuffle:
            cells = (values + 128).clip(0, 255).reshape(-1, r, r, height, width)
            planes = cells.transpose(0, 3, 1, 4, 2).reshape(-1, height * r, width * r)
            rows, columns = (-(-size * r // levels[-1]) for size in maps[0].shape[1:])
            outputs.append(planes[:, :rows, :columns].astype(np.uint8))
    return outputs


def shrink(pixels, factor):
    margins = [(0, -side % factor) for side in pixels.shape]
    padded = np.pad(pixels.astype(float), margins, constant_values=np.nan)
    squares = padded.reshape(len(padded) // factor, factor, -1, factor)
    return np.floor(np.nanmean(squares, (1, 3)) + 0.5).astype(np.uint8)
