from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

def target() -> str: ...
def has_target(name: str) -> bool: ...
def use_target(name: str) -> None: ...
def gabor(
    images: _Array,
    wavelengths: _Array,
    orientations: int,
    sigma_ratio: float,
    reduction: int,
    gain: float,
    part: int,
    parts: int,
    out: _Array,
) -> None: ...
def filter_by_fft(image: _Array, gains: _Array, radius: int, real: bool, out: _Array) -> None: ...
def reduce_response(response: _Array, reduction: int, gain: float, out: _Array) -> None: ...
def wavelet_energy(
    images: _Array, block: int, levels: int, packet_level: int, out: _Array
) -> None: ...
def chi2_distances(x: _Array, y: _Array, out: _Array, first_column: int) -> None: ...
def knn(
    queries: _Array,
    gallery: _Array,
    metric: int,
    packed: _Array | None,
    ceilings: _Array | None,
    distances: _Array,
    indices: _Array,
) -> None: ...
def knn_packed_size(count: int, features: int, metric: int) -> int: ...
def knn_pack(gallery: _Array, metric: int, packed: _Array) -> None: ...
def solve_smo(
    blocks: list[_Array],
    cost: float,
    tolerance: float,
    steps: int,
    weights: _Array,
    residuals: _Array,
) -> bool: ...
def cell_levels(pixels: _Array, out: _Array) -> None: ...
def threshold_runs(pixels: _Array, thresholds: _Array, out: _Array) -> int: ...
def label_runs(runs: _Array, labels: _Array) -> int: ...
def measure_runs(runs: _Array, labels: _Array, angle: float, out: _Array) -> None: ...
def transpose_runs(runs: _Array, bridge: int, out: _Array) -> int: ...
def trace_runs(
    runs: _Array,
    pixels: _Array | None,
    thresholds: _Array | None,
    points: _Array,
    starts: _Array,
    owners: _Array,
) -> int: ...
def resample_outlines(
    points: _Array,
    starts: _Array,
    chosen: _Array,
    matrix: _Array,
    spread: float,
    out_starts: _Array,
    out: _Array,
) -> int: ...
def sift_runs(
    runs: _Array,
    labels: _Array,
    pieces: int,
    pixels: _Array,
    odds: _Array,
    scale: float,
    left: float,
    top: float,
    sieve: _Array,
    out: _Array,
) -> int: ...
def measure_outlines(points: _Array, starts: _Array, out: _Array) -> None: ...
def measure_course(
    points: _Array, starts: _Array, chosen: _Array, angle: float, out: _Array
) -> None: ...
def fill_outlines(points: _Array, starts: _Array, out: _Array) -> None: ...
def hinge_histograms(
    points: _Array, starts: _Array, groups: _Array, legs: _Array, out: _Array
) -> None: ...
def ring_patterns(ink: _Array, radii: _Array, out: _Array) -> None: ...
def encode_patches(
    points: _Array,
    starts: _Array,
    every: int,
    cell: float,
    side: int,
    projection: _Array | None,
    codebook: _Array | None,
    out: _Array,
) -> None: ...
def pack_network(layers: tuple[Any, ...], planes: int, packed: _Array | None) -> int: ...
def run_network(
    packed: _Array,
    image: _Array,
    left: int,
    top: int,
    right: int,
    bottom: int,
    outputs: list[_Array],
) -> None: ...
def enlarge(pixels: _Array, factor: int, out: _Array) -> None: ...
def shrink(pixels: _Array, factor: int, invert: bool, out: _Array) -> None: ...
