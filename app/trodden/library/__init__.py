"""The public functions that join formats to analysis, with no database."""
