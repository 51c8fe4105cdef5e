"""Activities, imports, and all that is one athlete's."""
