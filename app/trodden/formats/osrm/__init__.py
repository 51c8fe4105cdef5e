"""OSRM's match service: its URLs, and its answers."""
