"""The path network that tracks reveal, and where a map differs from it."""
