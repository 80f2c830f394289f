"""Judging a fitted method: its scores, the metrics, class-wise validation folds and calibration."""
