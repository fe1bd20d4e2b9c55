import numpy as np
import pytest
from scipy.spatial.distance import cdist

from fwcore.margin import solve_smo


@pytest.mark.parametrize("counts", [(1, 1), (1, 40), (16, 17), (67, 3), (130, 95)])
@pytest.mark.parametrize("cost", [0.05, 10])
def test_the_solution_meets_the_conditions_of_an_optimum(rng, counts, cost):
    sides = [rng.normal(shift, 1, (count, 3)) for shift, count in enumerate(counts)]
    blocks = [[np.exp(-cdist(a, b, "sqeuclidean") / 3) for b in sides] for a in sides]
    targets = np.repeat([1, -1], counts)

    weights, found = solve_smo(blocks, cost, 0 * targets, targets)

    residuals = targets - np.block(blocks) @ weights
    np.testing.assert_allclose(found, residuals, atol=2e-4)

    sizes = weights * targets
    assert abs(weights.sum()) < 1e-3
    assert sizes.min() >= 0
    assert sizes.max() <= np.float32(cost)

    can_grow = sizes < cost - 1e-6
    can_shrink = sizes > 0
    can_rise = np.where(targets > 0, can_grow, can_shrink)
    can_fall = np.where(targets > 0, can_shrink, can_grow)
    assert residuals[can_rise].max() - residuals[can_fall].min() < 1.3e-3


@pytest.mark.parametrize(
    ("across", "cause"), [(np.zeros((2, 3)), "shapes"), (np.full((2, 2), np.nan), "NaN")]
)
def test_a_wrong_kernel_is_refused(across, cause):
    blocks = [[np.eye(2), across], [across.T, np.eye(2)]]
    with pytest.raises(ValueError, match=cause):
        solve_smo(blocks, 1, [0] * 4, [1, 1, -1, -1])
