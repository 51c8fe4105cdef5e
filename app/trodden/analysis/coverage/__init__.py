"""Street coverage, as sums and differences of spans along a network's edges."""
