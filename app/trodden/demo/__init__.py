"""The service with made-up data."""
