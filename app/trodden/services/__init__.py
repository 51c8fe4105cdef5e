"""One use case per function: load, compute, store."""
