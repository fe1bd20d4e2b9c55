import numpy as np
import pytest
from scipy import sparse, special

from fwpy import probabilities
from fwpy.vectors import group_means

SCORES = [[0, 1, -2.5], [900, -900, 3], [-np.inf, -40, -41]]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "axis"), [("expit", ()), ("softmax", ()), ("softmax", (1,)), ("log_softmax", (0,))]
)
def test_probabilities_are_scipys(name, axis, dtype):
    scores = np.array(SCORES, dtype)
    ours, theirs = (getattr(module, name)(scores, *axis) for module in (probabilities, special))
    assert ours.dtype == dtype
    np.testing.assert_allclose(ours, theirs, rtol=1e-5)


def test_group_means_are_weighted_and_an_empty_group_gives_zeros():
    rng = np.random.default_rng(0)
    rows, groups, weights = rng.random((40, 3)), rng.choice([0, 1, 3], 40), rng.random(40)
    shares = sparse.csr_matrix((weights, (groups, np.arange(40)))).toarray()
    expected = shares @ rows / np.maximum(shares.sum(1, keepdims=True), 1e-300)
    np.testing.assert_allclose(group_means(rows, groups, weights), expected)
