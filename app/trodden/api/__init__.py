"""Routes and their schemas. A route only translates; a service does the work.

Each module here that has a `router` is served.
"""
