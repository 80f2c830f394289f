"""Tensors in, tensors out: the numerical work that the methods share."""
