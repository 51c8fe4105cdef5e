import subprocess
import sys

from trodden.store.scratch import scratch_folder

KILLED = """
import os, sys
from trodden.store.scratch import scratch_folder
with scratch_folder(sys.argv[1]) as folder:
    (folder / "link").symlink_to(sys.argv[2])
    os.kill(os.getpid(), 9)
"""


def test_the_folder_of_a_killed_process_goes_and_nothing_else_does(tmp_path):
    (data := tmp_path / "trodden-data").mkdir()
    (data / "kept").touch()
    with scratch_folder(tmp_path) as living:
        subprocess.run([sys.executable, "-c", KILLED, tmp_path, data])
        (abandoned,) = set(tmp_path.iterdir()) - {data, living.parent}
        with scratch_folder(tmp_path):
            assert living.exists()
            assert not abandoned.exists()
    assert list(tmp_path.rglob("*")) == [data, data / "kept"]
