"""Preprocessing steps, which chain: `preprocessing=[SNV(), SavitzkyGolay(15, 2, 1)]`."""

# Importing a step here registers it.
from ceptron.preprocessing.crop import Crop, Cut
from ceptron.preprocessing.despike import Despike
from ceptron.preprocessing.detrend import Detrend
from ceptron.preprocessing.savgol import SavitzkyGolay
from ceptron.preprocessing.scatter import MSC, SNV
from ceptron.preprocessing.whiten import Whiten

__all__ = ["MSC", "SNV", "Crop", "Cut", "Despike", "Detrend", "SavitzkyGolay", "Whiten"]
