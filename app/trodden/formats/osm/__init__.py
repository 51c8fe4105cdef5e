"""OpenStreetMap extracts, and the networks that are made from them."""
