"""A pytest plugin that loads the module at $SANITIZED_CORE as the core. See `make sanitize`."""

import importlib.util
import os
import sys

NAME = "trodden._core"

spec = importlib.util.spec_from_file_location(NAME, os.environ["SANITIZED_CORE"])
core = importlib.util.module_from_spec(spec)
assert sys.modules.setdefault(NAME, core) is core, "the ordinary core has been loaded already"
spec.loader.exec_module(core)
