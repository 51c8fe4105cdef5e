"""Makes the README's picture: runs the demo, follows its link, and takes a screenshot."""

import io
from pathlib import Path

from PIL import Image

from tests.browser import Tab, chromium
from tests.service import command

PICTURE = Path(__file__).parents[1] / "docs" / "repair-view.png"


def screenshot(link: str) -> bytes:
    with chromium() as browser:
        tab = Tab(browser, link.partition("/admin/")[0], token=None, width=1440, height=900)
        tab.page.goto(link)
        tab.settle()
        if tab.faults:
            raise SystemExit("\n".join(tab.faults))
        picture: bytes = tab.page.screenshot()
        return picture


def main() -> None:
    with command("demo", "--port", "0") as demo:
        link = next(line.split()[-1] for line in demo.stdout if "/admin/#/repairs/" in line)
        picture = Image.open(io.BytesIO(screenshot(link))).convert("RGB")
    # A palette makes the file a third of the size.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
