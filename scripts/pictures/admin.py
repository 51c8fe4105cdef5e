"""Screenshots of the admin page on the demo: a repair, and the editor of the same segment."""

import io
from pathlib import Path

from PIL import Image

from tests.browser import Tab, chromium
from tests.service import command

PICTURES = Path(__file__).parents[2] / "docs" / "pictures"


def save(tab: Tab, path: Path) -> None:
    tab.settle()
    if tab.faults:
        raise SystemExit("\n".join(tab.faults))
    picture = Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")
    # A palette makes the file a third of the size.
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def main() -> None:
    with command("demo", "--port", "0") as demo, chromium() as browser:
        link = next(line.split()[-1] for line in demo.stdout if "/admin/#/repairs/" in line)
        tab = Tab(browser, link.partition("/admin/")[0], token=None, width=1440, height=900)
        page = tab.page
        page.goto(link)
        save(tab, PICTURES / "repair-view.png")
        page.get_by_role("link", name="The segment").click()
        page.get_by_role("button", name="Edit line").click()
        page.get_by_label("Off the finish").fill("400")
        page.get_by_role("button", name="Shorten").click()
        save(tab, PICTURES / "admin.png")


if __name__ == "__main__":
    main()
