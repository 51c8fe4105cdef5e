"""Road networks, and matching tracks to them."""
