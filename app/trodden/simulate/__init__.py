"""Made-up roads and noisy tracks, for the demo, tests and benchmarks."""
