"""A workbench for zero-shot learning. The names in ``__init__.pyi`` are imported when first used."""

import os

import lazy_loader

__version__ = "0.1.0"

# PyTorch's idle threads spin for milliseconds. When two programs share the cores, that makes both many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
# With this, Intel's matrix products round alike on any number of threads.
os.environ.setdefault("MKL_CBWR", "AUTO,STRICT")

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
