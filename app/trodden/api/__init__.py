"""Routes and their schemas. A route only translates; a service does the work.

`trodden.main` lists the routers that are served.
"""
