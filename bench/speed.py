"""Time everything beside its peer, in one run: the tables of docs/speed.md.

python -m bench.speed [pytest arguments, such as -k gabor or --benchmark-compare]

Each run is saved under .benchmarks/. FWPY_DATA names the real data, and FWCORE_SIMD a target.
"""

import os
import subprocess
import sys
from pathlib import Path

import fwcore

# Some wheels carry an OpenBLAS that does not know recent CPUs and would slow a peer unfairly.
BLAS_KERNELS = {"avx512": "SkylakeX", "avx2": "Haswell"}

if __name__ == "__main__":
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS")
    }
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1"}
    if fwcore.simd_target() in BLAS_KERNELS:
        environment["OPENBLAS_CORETYPE"] = BLAS_KERNELS[fwcore.simd_target()]
    options = ["-q", "-o", "python_files=time_*.py", "--benchmark-autosave", "--benchmark-quiet"]
    command = [sys.executable, "-m", "pytest", str(Path(__file__).parent), *options, *sys.argv[1:]]
    sys.exit(subprocess.run(command, env=environment).returncode)
