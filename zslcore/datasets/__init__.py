"""Datasets: one reader a format, the built-in sets and the downloads."""

from zslcore.datasets.dataset import Dataset
from zslcore.datasets.export import to_csv, write_table
from zslcore.datasets.loading import load

__all__ = ["Dataset", "load", "to_csv", "write_table"]
