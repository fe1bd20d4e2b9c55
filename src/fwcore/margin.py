"""The solver of a two-class support vector machine."""

from collections.abc import Sequence

from fwcore import _kernels
from fwcore._arrays import Floats, packed

TOLERANCE = 1e-3
"""How far apart the residuals may be left, as in libsvm."""

_VALUES_A_CALL = 1 << 27  # about a tenth of a second, so that Ctrl-C is heard
_STEPS_A_SAMPLE = 10_000


def solve_smo(
    blocks: Sequence[Sequence[Floats]], cost: float, weights: Floats, residuals: Floats
) -> tuple[Floats, Floats]:
    """The optimal weights and their residuals, from any feasible start.

    ``blocks[a][b]`` is the kernel between classes a and b, which must be 1 from a sample to itself.
    A weight is in [0, cost] in the first class and in [−cost, 0] in the second, and they sum to 0.
    A residual is the sample's target, 1 or −1, less the kernel's product with the weights.

    >>> import numpy as np
    >>> one, apart = np.float32([[1]]), np.float32([[0.5]])
    >>> solve_smo([[one, apart], [apart, one]], 10, [0, 0], [1, -1])[0].tolist()
    [2.0, -2.0]
    """
    kernel = [packed(block) for row in blocks for block in row]
    weights, residuals = packed(weights).copy(), packed(residuals).copy()
    counts = len(kernel[0]), len(kernel[-1])
    shapes = [(rows, columns) for rows in counts for columns in counts] + 2 * [(sum(counts),)]
    if [array.shape for array in (*kernel, weights, residuals)] != shapes:
        raise ValueError(f"the blocks, weights and residuals must have the shapes {shapes}")
    steps = _VALUES_A_CALL // max(len(weights), 256)
    for _ in range(0, _STEPS_A_SAMPLE * len(weights) + 1, steps):
        if _kernels.solve_smo(kernel, cost, TOLERANCE, steps, weights, residuals):
            break
    return weights, residuals
