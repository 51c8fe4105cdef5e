"""The admin page: static files that use only the public API."""
