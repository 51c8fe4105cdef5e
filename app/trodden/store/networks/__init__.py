"""Road networks, and what is matched to them."""
