"""The shipped datasets, the template and the benchmark download."""
