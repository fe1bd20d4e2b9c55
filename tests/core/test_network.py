import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal

from fwcore import Layer, Network, _kernels

ONE = 2**Layer.SHIFT


def random_layer(rng, inputs, channels, side, spread=40, **options):
    """A layer whose outputs fill their range, so that a wrong input shows in them."""
    weights = rng.normal(0, spread, (channels, inputs, side, side)).round().clip(-127, 127)
    if side == 3 and spread <= 40:
        weights = weights.clip(-42, 42)  # so that rows can be made in pairs
    deviation = 30 * spread * side * inputs**0.5
    bias = rng.normal(0.5, 0.5, channels) * deviation - 35 * weights.sum((1, 2, 3))
    multipliers = rng.uniform(20, 40, channels) * ONE / deviation
    if "skip" in options:
        gains = rng.uniform(-1, 1, channels) * min(deviation / 40, 32767)
        options["skip_gains"] = gains.astype(int)
    return Layer(weights.astype(int), bias.astype(int), multipliers.astype(int) + 1, **options)


def u_net(rng):
    return [
        random_layer(rng, 1, 32, 8, stride=4),
        random_layer(rng, 32, 48, 3, stride=2),
        random_layer(rng, 48, 64, 3, stride=2),
        random_layer(rng, 64, 64, 3, dilation=2, skip=3),
        random_layer(rng, 64, 48, 1),
        random_layer(rng, 48, 48, 3, source=2, skip=5),
        random_layer(rng, 48, 32, 1),
        random_layer(rng, 32, 32, 3, source=1, skip=7),
        random_layer(rng, 32, 32, 1, shuffle=4),
        random_layer(rng, 48, 5, 3, source=6, shuffle=1),
    ]


def any_network(rng, planes):
    layers, hidden = [], [(0, planes, 1)]
    for number in range(1, 10):
        source, inputs, level = hidden[max(rng.integers(len(hidden), size=2))]
        stride = rng.choice([s for s in (1, 1, 1, 1, 1, 2, 2, 4, 8) if s * level <= 64])
        level *= stride
        options = {"source": source, "stride": stride, "spread": rng.choice([3, 40, 200])}
        if source:
            options["dilation"] = rng.choice([1, 1, 1, 1, 2, 5])
        channels = 16 * rng.integers(1, 6)
        if number > 6:
            options["shuffle"] = r = rng.choice([r for r in (1, 2, 4, 8, 16) if r <= level])
            channels = r * r * rng.integers(1, 2 + 20 // r**2)
        skips = [each for each in hidden[1:] if each[2] in (level, 2 * level)]
        if skips and options.get("shuffle", 0) <= 4 and rng.random() < 0.7:
            options["skip"], channels, _ = skips[rng.integers(len(skips))]
        side = rng.choice([1, 2, 3, 3, 3, 3, 4]) if source else rng.integers(1, 17)
        layers.append(random_layer(rng, inputs, channels, side, **options))
        if number <= 6:
            hidden.append((number, channels, level))
    return layers


def noise(rng, *shape):
    return rng.integers(0, 256, shape, np.uint8)


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 77), (77, 1), (16, 32), (33, 95), (431, 67), (9, 4133), (4133, 9)]
)
def test_a_u_net_agrees_with_the_reference(rng, shape):
    layers, image = u_net(rng), noise(rng, *shape)
    expected = reference.network(layers, image)
    assert_same(Network(layers)(image), expected)
    assert len(np.unique(expected[0])) > min(image.size // 10, 100)


@pytest.mark.parametrize("seed", range(40))
def test_any_network_agrees_with_the_reference_in_any_windows(seed):
    rng = np.random.default_rng(seed)
    planes, height, width = rng.integers(1, 4), rng.integers(2, 200), rng.integers(2, 60)
    layers, image = any_network(rng, planes), noise(rng, planes, height, width)
    network, expected = Network(layers), reference.network(layers, image)
    assert_same(network(image), expected)
    x, y = rng.integers(1, width), rng.integers(1, height)
    found = [~output.copy() for output in expected]
    for window in (0, 0, x, y), (x, 0, width, y), (0, y, x, height), (x, y, width, height):
        _kernels.run_network(network._packed, image, *window, found)
    assert_same(found, expected)


@pytest.mark.parametrize("weight", [127, -127, 65, -65, 43, -43, 42, -42, 1])
def test_the_largest_sums_are_exact(weight):
    full = Layer(np.zeros((128, 1, 1, 1), int), np.full(128, 127), np.full(128, ONE))
    weights = np.full((16, 128, 3, 3), weight)
    # The bias cancels the sum, so that an error of one shows.
    last = Layer(weights, np.arange(16) - 127 * weights[0].sum(), np.full(16, ONE), shuffle=1)
    [found] = Network([full, last])(np.zeros((3, 3), np.uint8))
    assert found[:, 1, 1].tolist() == list(range(128, 144))


@pytest.mark.parametrize(
    "taps", [(127, 0, -127), (64, 0, 63), (0, -127, 0), (64, 0, 64), (32, -64, 32), (127, 127, 127)]
)
def test_rows_made_in_pairs_are_exact_up_to_the_limit_and_past_it(rng, taps):
    copy = Layer(np.ones((16, 1, 1, 1), int), np.zeros(16, int), np.full(16, ONE))
    weights = np.zeros((2, 16, 3, 3), int)
    weights[:, 0, :, 1] = [taps, np.negative(taps)]
    layers = [copy, Layer(weights, np.zeros(2, int), np.full(2, ONE // 400), shuffle=1)]
    image = rng.choice(np.uint8([0, 2, 252, 255]), (21, 150))
    assert_same(Network(layers)(image), reference.network(layers, image))


@pytest.mark.parametrize("multiplier", [1, 3, ONE // 2, ONE - 1, ONE + 1, 3 * ONE, 4 * ONE])
def test_rescaling_rounds_half_up_and_never_overflows(multiplier):
    edges = np.array([-128.5, -127.5, -0.5, 0.5, 126.5, 127.5]) * ONE / multiplier
    bias = np.r_[edges - 60, -(2**29), 2**29, np.zeros(8)].clip(-(2**29), 2**29).astype(int)
    hidden = Layer(np.ones((16, 1, 1, 1), int), bias, np.full(16, multiplier))
    copy = Layer(np.eye(16, dtype=int)[..., None, None], 0 * bias, np.full(16, ONE), shuffle=1)
    gains = np.resize([32767, -32767], 16)
    direct = replace(hidden, source=0, shuffle=1)
    layers = [hidden, copy, direct, replace(direct, skip=1, skip_gains=gains)]
    image = np.arange(256, dtype=np.uint8)[None]
    assert_same(Network(layers)(image), reference.network(layers, image))


@pytest.mark.parametrize("shape", [(1101, 503), (503, 1101)])
def test_threads_change_no_bit(rng, shape):
    network, image = Network(u_net(rng)), noise(rng, *shape)
    assert_same(network(image, n_jobs=3), network(image))


@pytest.mark.skipif(
    sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="needs a limit on address space"
)
@pytest.mark.parametrize("shape", [(4000, 1000), (40, 100_000)])
def test_allocation_stays_within_four_copies_of_the_page(rng, target, shape):
    code = f"""
import pickle, resource, sys, numpy
network, image = pickle.load(sys.stdin.buffer), numpy.ones({shape}, numpy.uint8)
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 4 * image.size,) * 2)
network(image)
"""
    network = pickle.dumps(Network(u_net(rng)))
    environment = {**os.environ, "FWCORE_SIMD": target}
    subprocess.run([sys.executable, "-c", code], input=network, env=environment, check=True)


def test_a_strided_image_gives_the_same(rng):
    network, image = Network(u_net(rng)), noise(rng, 50, 80).T[::-2]
    assert_same(network(image), network(image.copy()))


def test_a_network_owns_its_layers_and_pickles(rng):
    layers, image = u_net(rng), noise(rng, 40, 40)
    network, expected = Network(layers), reference.network(layers, image)
    layers[0].weights[:] = 0
    assert_same(network(image), expected)
    assert_same(pickle.loads(pickle.dumps(network))(image), expected)


@pytest.mark.parametrize(
    ("number", "change", "message"),
    [
        (0, {"weights": np.full((32, 1, 8, 8), -128)}, "from -127 to 127"),
        (0, {"weights": np.zeros((32, 1, 8, 8))}, "must hold integers"),
        (0, {"weights": np.zeros((32, 1, 8, 4), int)}, "must have shape"),
        (0, {"weights": np.zeros((32, 1, 17, 17), int)}, "side of the filter"),
        (0, {"bias": np.zeros(31, int)}, "bias must have shape"),
        (0, {"bias": np.full(32, 2**32)}, "bias must be from"),
        (0, {"multipliers": np.zeros(32, int)}, "multipliers must be from 1"),
        (0, {"stride": 3}, "stride must be one of"),
        (0, {"dilation": 2}, "dilation"),
        (1, {"source": 2}, "source must be from 0 to 1"),
        (2, {"source": 1}, "take 48 channels, but the source has 32"),
        (3, {"skip": 2}, "the skip must have 64 channels at level 16 or 32"),
        (3, {"skip_gains": None}, "given together"),
        (3, {"skip_gains": np.full(64, 32768)}, "skip_gains must be from"),
        (8, {"shuffle": 8}, "shuffle must be from 0 to 4"),
        (9, {"shuffle": 0}, "multiple of 16, not 5"),
        (9, {"shuffle": 2}, "multiple of 4, not 5"),
        (9, {"source": 9}, "an output layer cannot be"),
    ],
)
def test_a_wrong_layer_is_refused_by_number(rng, number, change, message):
    layers = u_net(rng)
    layers[number] = replace(layers[number], **change)
    with pytest.raises(ValueError, match=f"layer {number}: .*{message}"):
        Network(layers)


@pytest.mark.parametrize(
    ("number", "change"),
    [
        (0, {"weights": np.full((32, 1, 8, 8), -128, np.int8)}),
        (0, {"multipliers": np.zeros(32, np.int32)}),
        (0, {"bias": np.full(32, 2**30, np.int32)}),
        (0, {"stride": 3}),
        (0, {"dilation": 2}),
        (1, {"source": 2}),
        (3, {"skip": 2}),
        (8, {"shuffle": 8}),
        (9, {"shuffle": 0}),
        (9, {"source": 9}),
    ],
)
def test_the_c_refuses_a_wrong_layer_by_itself(rng, number, change):
    network = Network(u_net(rng))
    layers = list(network.layers)
    layers[number] = replace(layers[number], **change)
    with pytest.raises(ValueError, match=r"kernel accepts|too large"):
        _kernels.pack_network(tuple(layers), 1, network._packed)


def test_a_network_needs_an_output(rng):
    for layers in [], u_net(rng)[:3]:
        with pytest.raises(ValueError, match="needs an output layer"):
            Network(layers)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((4, 4), float), ((0, 4), "u1"), ((4,), "u1"), ((4, 4, 3), "u1")]
)
def test_a_wrong_image_is_refused(rng, shape, dtype):
    with pytest.raises(ValueError, match="the image must"):
        Network(u_net(rng))(np.zeros(shape, dtype))


def test_windows_give_their_part_of_the_whole_and_zeros_elsewhere(rng):
    network = Network(u_net(rng))
    image = noise(rng, 120, 150)
    inside = np.zeros(image.shape, bool)
    inside[8:40, 16:150] = inside[80:120, 0:64] = True
    parts = network(image, windows=[(16, 8, 150, 40), (0, 80, 64, 120)])
    for part, whole, step in zip(parts, network(image), (1, 8), strict=True):
        assert_array_equal(part, whole * inside[::step, ::step])
    with pytest.raises(ValueError, match="not within the image"):
        network(image, windows=[(0, 0, 151, 8)])
