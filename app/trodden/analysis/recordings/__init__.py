"""What happened in a dirty recording. It is worked out once, and every method uses it."""
