"""Texture, distance and ink kernels: arrays in, arrays out, on NumPy alone.

Kernels take any real dtype, byte order and stride. They round values to float32 without rescaling,
return float32 and release the GIL. `Network`, `shrink` and `enlarge` work from uint8 to uint8.
Results are bit-identical for any ``n_jobs`` and batch.
"""

from fwcore._bank import GaborBank
from fwcore._chi2 import chi2_distances
from fwcore._gabor import gabor_energy, gabor_moments, gabor_statistics
from fwcore._knn import KNNIndex, knn
from fwcore._network import Layer, Network
from fwcore._shapes import PatchCodebook, hinge_histograms, outline_patches, ring_patterns
from fwcore._target import simd_target
from fwcore._wavelet import wavelet_energy
from fwcore._zoom import enlarge, shrink

__all__ = [
    "GaborBank",
    "KNNIndex",
    "Layer",
    "Network",
    "PatchCodebook",
    "chi2_distances",
    "enlarge",
    "gabor_energy",
    "gabor_moments",
    "gabor_statistics",
    "hinge_histograms",
    "knn",
    "outline_patches",
    "ring_patterns",
    "shrink",
    "simd_target",
    "wavelet_energy",
]
