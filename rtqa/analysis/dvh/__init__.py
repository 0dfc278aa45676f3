"""Sub-voxel dose-volume histograms. docs/dvh.md gives the method."""

from rtqa.analysis.dvh.compute import compute_dvh, compute_dvhs, compute_dvhs_of_many, warm
from rtqa.analysis.dvh.curve import Dvh

__all__ = ["Dvh", "compute_dvh", "compute_dvhs", "compute_dvhs_of_many", "warm"]
