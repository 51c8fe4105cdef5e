"""The methods, on arrays. Nothing here knows HTTP or SQL."""
