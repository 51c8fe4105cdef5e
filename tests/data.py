"""Real data, which lives in `shared` beside the checkout and may be absent."""

from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"

needs_real_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real data is absent")
