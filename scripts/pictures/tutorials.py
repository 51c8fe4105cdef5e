"""Runs the tutorials on the samples, for their maps."""

import re
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from trodden.demo import samples


def main() -> None:
    docs = Path("docs").resolve()
    with TemporaryDirectory() as folder, chdir(folder):
        samples.write(Path())
        for page in sorted(docs.glob("tutorials/*.md")):
            exec("".join(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M)), {})
            shutil.copy(f"{page.stem}.png", docs / "pictures")


if __name__ == "__main__":
    main()
