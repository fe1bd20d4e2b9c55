"""The instruction set that the kernels run on."""

import os

from fwcore import _kernels

if _forced := os.environ.get("FWCORE_SIMD"):
    if not _kernels.has_target(_forced):
        raise ImportError(
            f"FWCORE_SIMD={_forced} is not a target of this CPU; its best is {_kernels.target()}"
        )
    _kernels.use_target(_forced)


def simd_target() -> str:
    """Name the instruction set that the kernels run on.

    The best one is chosen at import, unless ``FWCORE_SIMD`` in the environment names another.

    Returns
    -------
    str
        "baseline", "avx2", "avx512" or "neon".

    Examples
    --------
    >>> import fwcore
    >>> fwcore.simd_target() in ("baseline", "avx2", "avx512", "neon")
    True
    """
    return _kernels.target()
