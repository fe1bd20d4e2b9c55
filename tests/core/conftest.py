import pytest

from fwcore import _kernels

TARGETS = [name for name in ("baseline", "avx2", "avx512", "neon") if _kernels.has_target(name)]


@pytest.fixture(autouse=True, scope="module", params=TARGETS)
def target(request):
    """Run every kernel test on every target that this CPU has."""
    before = _kernels.target()
    _kernels.use_target(request.param)
    yield request.param
    _kernels.use_target(before)
