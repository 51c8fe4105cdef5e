"""Tools for the project's upkeep. Each runs as `.venv/bin/python -m scripts.NAME`."""
