"""trodden's library: it needs no database and loads no web stack.

The names are imported on first use, because SciPy and scikit-learn take seconds to load.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
