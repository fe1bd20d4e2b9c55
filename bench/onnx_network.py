"""The layers of a `fwcore.Network` as ONNX graphs, for ONNX Runtime to run.

The graphs are spared some of our work. They leave out the clamp at 127, which would cost a pass
over each map. They take the image already halved, with sides that the coarsest level divides.
"""

import numpy as np
import onnxruntime
from onnx import helper, numpy_helper

from fwcore import Layer

ONE, ZERO, MIDDLE = np.float32(1), np.uint8(0), np.uint8(128)
MICROSOFT = "com.microsoft"


def padding(layer):
    return max(layer.dilation * (layer.weights.shape[-1] - 1) + 2 - layer.stride, 0) // 2


def geometry(layer):
    return {
        "strides": [layer.stride] * 2,
        "dilations": [layer.dilation] * 2,
        "pads": [padding(layer)] * 4,
    }


def scales(layer):
    return (layer.multipliers / 2**Layer.SHIFT).astype(np.float32)


def skip_scale(layer):
    """One factor for all channels, as in a plain added skip, which ONNX Runtime does fastest."""
    return np.median(layer.skip_gains * scales(layer)).astype(np.float32)


class FloatGraph:
    """The graph that PyTorch would export."""

    dtype = np.float32

    def __init__(self, network, shape):
        self.nodes, self.constants, self.outputs = [], [], []
        self.shape = (1, network.layers[0].weights.shape[1], *shape)
        maps, levels = [self.start()], [1]
        for layer in network.layers:
            levels.append(levels[layer.source] * layer.stride)
            size = [side // levels[-1] for side in shape]
            skip = layer.skip and maps[layer.skip]
            if skip and levels[layer.skip] > levels[-1]:
                skip = self.enlarge(skip, *size)
            maps.append(self.layer(layer, maps[layer.source], skip))
            if layer.shuffle:
                self.outputs.append(self.shuffle(maps[-1], layer.shuffle, *size))

    def name(self, value):
        if isinstance(value, str):
            return value
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operator, *inputs, **attributes):
        output = f"n{len(self.nodes)}"
        names = [self.name(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def start(self):
        return "image"

    def enlarge(self, source, height, width):
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return self.add("Resize", source, "", np.float32([1, 1, 2, 2]), **nearest)

    def shuffle(self, source, times, height, width):
        if times == 1:
            return source
        return self.add("DepthToSpace", source, blocksize=times, mode="CRD")

    def layer(self, layer, source, skip):
        weights = layer.weights * scales(layer)[:, None, None, None]
        bias = (layer.bias * scales(layer) + 128 * bool(layer.shuffle)).astype(np.float32)
        made = self.add("Conv", source, weights, bias, **geometry(layer))
        if skip:
            if abs(skip_scale(layer) - 1) > 0.01:
                skip = self.add("Mul", skip, skip_scale(layer))
            made = self.add("Add", made, skip)
        return made if layer.shuffle else self.add("Relu", made)

    def runner(self, image):
        """A function that runs the graph on this image, on one thread."""
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        start = helper.make_tensor_value_info("image", kind, self.shape)
        ends = [helper.make_tensor_value_info(name, kind, None) for name in self.outputs]
        model = helper.make_model(
            helper.make_graph(self.nodes, "network", [start], ends, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(MICROSOFT, 1)],
            ir_version=8,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
        feed = {"image": (image >> 1).reshape(self.shape).astype(self.dtype)}
        return lambda: session.run(None, feed)


class IntegerGraph(FloatGraph):
    """Unsigned activations and symmetric int8 weights. A zero point of 0 is a ReLU at no cost."""

    dtype = np.uint8

    def convolve(self, layer, source, point, weights=None, **attributes):
        weights = layer.weights if weights is None else weights
        inputs = source, ONE, ZERO, weights, scales(layer), np.zeros(len(weights), np.int8)
        attributes = geometry(layer) | attributes
        return self.add("QLinearConv", *inputs, ONE, point, layer.bias, **attributes)

    def layer(self, layer, source, skip):
        point = MIDDLE if layer.shuffle else ZERO
        made = self.convolve(layer, source, MIDDLE if skip else point)
        if not skip:
            return made
        terms = made, ONE, MIDDLE, skip, skip_scale(layer), ZERO
        return self.add("QLinearAdd", *terms, ONE, point, domain=MICROSOFT)


class TunedIntegerGraph(IntegerGraph):
    """The same with channels last, and with ONNX Runtime's slow operators written as fast ones."""

    def start(self):
        return self.add("Transpose", "image", perm=[0, 2, 3, 1])

    def swap(self, source, shape):
        """Exchange the middle two of four axes, for which ONNX Runtime has a fast path."""
        return self.add("Transpose", self.add("Reshape", source, shape), perm=[0, 2, 1, 3])

    def convolve(self, layer, source, point):
        last = {"domain": MICROSOFT, "channels_last": 1}
        channels, planes, side, _ = layer.weights.shape
        stride = layer.stride
        if layer.source or stride == 1 or side % stride:
            return super().convolve(layer, source, point, **last)
        # Each square of stride x stride pixels becomes the channels of one pixel.
        taps = side // stride
        rows, columns = (size // stride + taps - 1 for size in self.shape[2:])
        before = padding(layer)
        after = side - stride - before
        padded = self.add("Reshape", source, [self.shape[2], -1])
        padded = self.add("Pad", padded, [before, before * planes, after, after * planes])
        squares = self.swap(padded, [rows, stride, columns, -1])
        squares = self.add("Reshape", squares, [1, rows, columns, -1])
        weights = layer.weights.reshape(channels, planes, taps, stride, taps, stride)
        weights = weights.transpose(0, 3, 5, 1, 2, 4).reshape(channels, -1, taps, taps)
        return super().convolve(
            layer, squares, point, weights, strides=[1, 1], pads=[0] * 4, **last
        )

    def enlarge(self, source, height, width):
        wide = self.add("Gather", source, np.arange(width) // 2, axis=2)
        return self.add("Gather", wide, np.arange(height) // 2, axis=1)

    def shuffle(self, source, times, height, width):
        rows = self.swap(source, [height, width, -1, times])
        planes = self.swap(rows, [1, height, -1, times * width * times])
        return self.add("Reshape", planes, [1, -1, height * times, width * times])
