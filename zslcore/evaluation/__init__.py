"""Judging a method: validation on the seen classes, and diagnostics."""
