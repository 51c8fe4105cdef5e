"""The public functions that join formats to analysis, with no database."""

import lazy_loader

# The package's stub offers these whole, and looks them up here as attributes.
__getattr__, __dir__, __all__ = lazy_loader.attach(
    __name__, submodules=["drivers", "modes", "shapes"]
)
