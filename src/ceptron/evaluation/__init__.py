"""The one judge of held-out rows: splits, metrics, calibration and coverage."""
