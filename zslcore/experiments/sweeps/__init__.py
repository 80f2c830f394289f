"""Sweeps: a ``Plan`` becomes points, which are run and kept in a ``Journal``, and gathered in a ``Sweep``."""
