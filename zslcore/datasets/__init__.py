"""Datasets: one reader a format, the built-in sets and the downloads."""

from zslcore.datasets.builtin.benchmarks import BENCHMARKS, fetch, fetched
from zslcore.datasets.builtin.template import template_files, template_zip
from zslcore.datasets.choices import ChoiceNeeded
from zslcore.datasets.dataset import Dataset
from zslcore.datasets.defaults import IMAGE_MODEL, JOINT_MODEL, TEXT_MODEL
from zslcore.datasets.descriptions import with_text_vectors
from zslcore.datasets.export import to_csv, write_table
from zslcore.datasets.loading import Entry, available, load
from zslcore.datasets.memory import from_arrays
from zslcore.datasets.names_alone import from_names
from zslcore.datasets.photo_sets import from_images
from zslcore.datasets.readers.archives import unzip
from zslcore.datasets.readers.folder import write_folder
from zslcore.datasets.readers.images import thumbnail
from zslcore.datasets.readers.inputs import new_samples, read_samples
from zslcore.datasets.report import Problem, Report, check

__all__ = [
    "BENCHMARKS",
    "IMAGE_MODEL",
    "JOINT_MODEL",
    "TEXT_MODEL",
    "ChoiceNeeded",
    "Dataset",
    "Entry",
    "Problem",
    "Report",
    "available",
    "check",
    "fetch",
    "fetched",
    "from_arrays",
    "from_images",
    "from_names",
    "load",
    "new_samples",
    "read_samples",
    "template_files",
    "template_zip",
    "thumbnail",
    "to_csv",
    "unzip",
    "with_text_vectors",
    "write_folder",
    "write_table",
]
