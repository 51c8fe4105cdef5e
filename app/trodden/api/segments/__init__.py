"""Routes for segments, their efforts and their repairs."""
