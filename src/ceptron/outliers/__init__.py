"""Outliers: rows that are unlike the others. Each file has one method."""

from ceptron.outliers.check import Check
from ceptron.outliers.mahalanobis import Mahalanobis
from ceptron.outliers.nearest_centroid import NearestCentroid
from ceptron.outliers.nearest_cluster import NearestCluster
from ceptron.outliers.range import Range
from ceptron.outliers.spectral_residual import Residual
from ceptron.outliers.unseen import Unseen

# The checks for unusual rows, each with the reason code that exported C gives for it. Of the checks
# that a row fails, the lowest code is its reason. Programs rely on the codes, so they never change.
CHECKS: dict[type[Check], int] = {
    Range: 1,
    Mahalanobis: 2,
    Residual: 2,
    NearestCluster: 3,
    NearestCentroid: 3,
    Unseen: 4,
}
