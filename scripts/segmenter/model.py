"""The network in PyTorch, its loss, and its conversion to integers."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

TOP = 6.0  # the largest activation, which is 127 in integers
OUTPUT_STEP = 1 / 16  # of an output's integers
GAIN = 8.0  # of the input, so that the first layer's weights are of the usual size

# For each layer: its channels, kernel, stride, the map that it reads and the map that it adds.
# Map 0 is the image, and map i + 1 is the output of layer i.
HIDDEN = (
    (32, 8, 4, 0, 0),
    (32, 3, 1, 1, 0),
    (48, 3, 2, 2, 0),
    (48, 3, 1, 3, 3),
    (80, 3, 2, 4, 0),
    (80, 3, 1, 5, 5),
    (96, 3, 2, 6, 0),
    (96, 3, 1, 7, 7),
    (96, 3, 1, 8, 8),
    (80, 1, 1, 9, 0),
    (80, 1, 1, 6, 10),
    (80, 3, 1, 11, 11),
    (48, 1, 1, 12, 0),
    (48, 1, 1, 4, 13),
    (48, 3, 1, 14, 14),
    (32, 1, 1, 15, 0),
    (32, 1, 1, 2, 16),
    (32, 3, 1, 17, 0),
)
# For each output: its channels, the map that it reads and its pixel shuffle.
OUTPUTS = (
    (16, 18, 4),  # ink
    (4, 18, 2),  # the lines' cores
    (2, 18, 1),  # the offset to the line's centre
    (8, 15, 1),  # text, height, handwriting, light ink, the line's axis, and its direction
)


class Convolution(nn.Module):
    """Its weights are a matrix, which is what the Muon optimiser works on."""

    def __init__(self, before: int, after: int, size: int, stride: int) -> None:
        super().__init__()
        inputs = before * size * size
        self.matrix = nn.Parameter(torch.randn(after, inputs) / inputs**0.5)
        self.shape = after, size, size, before
        self.stride = stride

    def kernel(self) -> Tensor:
        matrix = self.matrix
        if self.shape[3] == 1:
            # The paper's level would otherwise drown the strokes.
            matrix = GAIN * (matrix - 0.9 * matrix.mean(1, keepdim=True))
        return matrix.view(self.shape).permute(0, 3, 1, 2)

    def forward(self, values: Tensor) -> Tensor:
        padding = (self.shape[1] + 1 - self.stride) // 2
        return functional.conv2d(values, self.kernel().to(values.dtype), None, self.stride, padding)


class Segmenter(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [1, *(layer[0] for layer in HIDDEN)]
        self.hidden = nn.ModuleList(
            Convolution(widths[source], width, size, stride)
            for width, size, stride, source, _ in HIDDEN
        )
        self.norms = nn.ModuleList(nn.BatchNorm2d(layer[0], momentum=0.03) for layer in HIDDEN)
        self.outputs = nn.ModuleList(nn.Conv2d(widths[at], width, 1) for width, at, _ in OUTPUTS)
        for norm in self.norms:
            nn.init.constant_(norm.weight, 0.7)

    def forward(self, darkness: Tensor) -> list[Tensor]:
        """The outputs before their pixel shuffle, for an image from 0 (white) to 1."""
        maps = [darkness]
        for (*_, source, skip), convolution, norm in zip(
            HIDDEN, self.hidden, self.norms, strict=True
        ):
            values = norm(convolution(maps[source]))
            if skip:
                added = maps[skip]
                if added.shape != values.shape:
                    added = functional.interpolate(added, scale_factor=2)
                values = values + added
            maps.append(functional.hardtanh(values, 0, TOP))
        with torch.autocast("cpu", darkness.dtype, enabled=darkness.dtype != torch.float32):
            return [
                output(maps[source]).float()
                for output, (_, source, _) in zip(self.outputs, OUTPUTS, strict=True)
            ]


def losses(outputs: list[Tensor], ink: Tensor, core: Tensor, cells: Tensor) -> dict[str, Tensor]:
    """``cells`` holds the planes of a ``Truth`` that are at a quarter's size."""
    entropy = functional.binary_cross_entropy_with_logits
    text, height, handwritten, light, angle = cells[:, :5].unbind(1)
    # Strokes and cores cannot be told apart in writing that is there only for its size.
    legible = 1 - text * (height < 7) * 0.9
    inked = text * legible * (ink.amax(1) > 0.3)
    missed = functional.smooth_l1_loss(outputs[2] / 4, cells[:, 5:], reduction="none", beta=0.1)
    found = {
        "ink": 4 * entropy(outputs[0], ink, legible[:, None]),
        "core": 4 * entropy(outputs[1], core, legible[:, None]),
        "offset": 2 * (missed.sum(1) * inked).mean(),
    }
    coarse = outputs[3]
    text, height, handwritten, light, angle = cells[:, :5, ::2, ::2].unbind(1)
    weight = text * functional.max_pool2d(cells[:, 0], 2)
    clear = weight * ((height - 5) / 6).clamp(0.1, 1)
    size = functional.smooth_l1_loss(
        coarse[:, 1] / 2, (height / 16).log2(), reduction="none", beta=0.1
    )
    axis = torch.stack([(2 * angle).cos(), (2 * angle).sin()], 1)
    direction = torch.stack([angle.cos(), angle.sin()], 1)
    turned = functional.smooth_l1_loss(coarse[:, 4:6] / 4, axis, reduction="none", beta=0.3)
    flipped = functional.softplus(-(coarse[:, 6:] * direction).sum(1))
    return found | {
        "text": 0.5 * entropy(coarse[:, 0], functional.avg_pool2d(cells[:, 0], 2)),
        "height": 0.6 * (size * weight).mean(),
        "kind": 1.5 * entropy(coarse[:, 2], handwritten, clear),
        "light": 0.4 * entropy(coarse[:, 3], light, weight),
        "axis": 0.3 * (turned.sum(1) * weight).mean(),
        "up": 0.5 * (flipped * clear).mean(),
    }


@torch.no_grad()
def quantized(model: Segmenter) -> dict[str, np.ndarray]:
    """The arrays that ``fwpy.segment`` builds its integer network from."""
    step = TOP / 127
    arrays = {}
    plan = []

    def add(kernel: Tensor, bias: Tensor, before: float, after: float) -> None:
        sizes = kernel.abs()
        if kernel.shape[2] == 3:
            # fwcore takes a faster path when these sums fit in a byte too.
            top, middle, bottom = kernel.split(1, 2)
            sizes = sizes.maximum((top + bottom).abs() + middle.abs())
        scale = (sizes.amax((1, 2, 3)) / 125.5).clamp(min=1e-4).double()
        unit = before * scale
        number = len(plan)
        weights = kernel / scale[:, None, None, None]
        arrays[f"weights{number}"] = weights.round().to(torch.int8).contiguous().numpy()
        numbers = torch.stack([bias / unit, 2**22 * unit / after, step / unit])
        arrays[f"numbers{number}"] = numbers.round().to(torch.int32).numpy()

    for (_, _, stride, source, skip), layer, norm in zip(
        HIDDEN, model.hidden, model.norms, strict=True
    ):
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        kernel = layer.kernel() * gain[:, None, None, None]
        add(kernel, norm.bias - gain * norm.running_mean, step if source else 1 / 128, step)
        plan.append((source, stride, skip, 0))
    for (_, source, shuffle), output in zip(OUTPUTS, model.outputs, strict=True):
        add(output.weight, output.bias, step, OUTPUT_STEP)
        plan.append((source, 1, 0, shuffle))
    return arrays | {"plan": np.array(plan, np.int32)}
