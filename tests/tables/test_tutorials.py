import re
import shutil

import matplotlib.pyplot as plt
import pytest

from tests.test_docs import ROOT, blocks

FOLDER = ROOT / "docs/tutorials"


def words(text):
    """The figures may move a little as the methods change."""
    return re.sub(r"[\d.]+", "0", text).split()


@pytest.mark.filterwarnings("ignore:1 track failed")
@pytest.mark.parametrize("name", ["road-speeds", "stays-and-legs"])
def test_a_tutorial_prints_what_it_shows_and_draws_its_map(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(FOLDER, tmp_path / "tutorials"))
    plt.switch_backend("agg")
    page, found = FOLDER / f"{name}.md", {}
    exec("".join(blocks(page, "python")), found)
    plt.close("all")
    assert words(capsys.readouterr().out) == words("".join(blocks(page, "text")))
    assert plt.imread(f"{name}.png").std() > 0.05
    if name == "road-speeds":
        main = found["speeds"].query("highway == 'secondary'").groupby("hour").median_speed_mps
        assert main.median().tolist() == pytest.approx([6, 13], rel=0.1)
    else:
        longest = found["legs"].sort_values("distance_m").groupby("user")["mode"].last()
        assert longest.tolist() == ["bus", "train", "car", "bike", "walk"]
