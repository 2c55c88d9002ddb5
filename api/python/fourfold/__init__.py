"""Imaging operators on NumPy, PyTorch, CuPy and JAX arrays. docs/python.md describes them."""

from . import emc, holo, mri, tomo
from ._library import InputError, info, version
from ._operator import Operator

__all__ = ["InputError", "Operator", "emc", "holo", "info", "mri", "tomo"]
__version__ = version()
