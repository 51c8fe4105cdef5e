"""Runs the Dockerfile's own steps in a fresh Debian root, where there is no Docker engine.

It then starts the image's command, and runs its health check, a repair, a backup and a restore.
It needs root, debootstrap and iproute2. Mounts, processes and the service's port live in namespaces
of their own, and the files in a folder under $TMPDIR, so the machine is left as it was. That folder
needs 4 GB, on a file system that allows programs and devices.
"""

import json
import re
import shlex
import shutil
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

PROJECT = Path(__file__).parents[1]
# What stands in for the base image.
SUITE = "bookworm"
BASE_PACKAGES = "ca-certificates,python3-dev,python3-venv,python-is-python3"
BASE_ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "LANG": "C.UTF-8",
    "DEBIAN_FRONTEND": "noninteractive",
    # The root trusts the authorities that this machine trusts.
    **dict.fromkeys(["PIP_CERT", "SSL_CERT_FILE"], "/etc/host-authorities.pem"),
}
# The shell stays as the first process, to reap orphans. When it ends, so do all the others.
OWN_MOUNTS_AND_PROCESSES = [
    *["unshare", "--mount", "--propagation=private", "--pid", "--mount-proc", "--kill-child"],
    *["sh", "-c", '"$@"; exit', "sh"],
]
OWN_NETWORK = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
PATIENCE_S = 120


@dataclass
class Image:
    root: Path
    environment: dict[str, str] = field(default_factory=BASE_ENVIRONMENT.copy)
    user: str = "root"
    folder: str = "/"
    commands: dict[str, list[str]] = field(default_factory=dict)

    def path(self, inside: str) -> Path:
        return self.root / Path(self.folder, inside).relative_to("/")

    def command(self, *words: str) -> list[str]:
        """What runs these words as a container of the image would."""
        home = "/root" if self.user == "root" else f"/home/{self.user}"
        variables = [f"{name}={value}" for name, value in self.environment.items()]
        return [
            *["chroot", f"--userspec={self.user}:{self.user}", str(self.root)],
            *["env", "-i", f"--chdir={self.folder}", f"HOME={home}", *variables, *words],
        ]

    def mount(self) -> None:
        """What an engine gives every container."""
        subprocess.run(["mount", "--types", "proc", "proc", self.path("/proc")], check=True)
        subprocess.run(["mount", "--types", "tmpfs", "shm", self.path("/dev/shm")], check=True)

    def run(self, *words: str, network: Sequence[str] = (), stdin: bytes = b"") -> None:
        print("+", shlex.join(words), flush=True)
        subprocess.run([*network, *self.command(*words)], input=stdin, check=True)


def make_base(root: Path) -> Path:
    subprocess.run(
        ["debootstrap", "--variant=minbase", f"--include={BASE_PACKAGES}", SUITE, root], check=True
    )
    for name in "hosts", "resolv.conf":  # as an engine does
        shutil.copy(Path("/etc", name), root / "etc")
    shutil.copy(ssl.get_default_verify_paths().cafile, root / "etc/host-authorities.pem")
    return root


def instructions() -> Iterator[list[str]]:
    for line in (PROJECT / "Dockerfile").read_text().replace("\\\n", "").splitlines():
        if line and not line.startswith("#"):
            yield line.split(maxsplit=1)


def copy(source: Path, target: Path) -> None:
    subprocess.run(["cp", "--archive", "--no-target-directory", source, target], check=True)


def build(base: Path, scratch: Path) -> Image:
    """The last stage. An instruction that is not known here is an error."""
    stages: dict[str, Image] = {}
    for instruction, rest in instructions():
        match instruction, shlex.split(rest):
            case "FROM", ["${BASE_IMAGE}", *naming]:
                image = Image(scratch / f"stage-{len(stages)}")
                stages[naming[-1] if naming else ""] = image
                copy(base, image.root)
                image.mount()
            case "RUN", _:
                image.run("sh", "-c", rest)
            case "WORKDIR", [folder]:
                image.path(folder).mkdir(parents=True, exist_ok=True)
                image.folder = folder
            case "COPY", [".", target]:
                for name in re.findall("^!(.*)", (PROJECT / ".dockerignore").read_text(), re.M):
                    copy(PROJECT / name, image.path(target) / name)
            case "COPY", [stage, source, target]:
                copy(stages[stage.removeprefix("--from=")].path(source), image.path(target))
            case "ENV", pairs:
                filled = [Template(pair).substitute(image.environment) for pair in pairs]
                image.environment |= dict(pair.split("=", 1) for pair in filled)
            case "USER", [user]:
                image.user = user
            case (("HEALTHCHECK" | "ENTRYPOINT" | "CMD"), _):
                image.commands[instruction] = json.loads(rest[rest.index("[") :])
            case (("ARG" | "VOLUME" | "EXPOSE"), _):
                pass
            case _:
                raise SystemExit(f"This script cannot follow: {instruction} {rest}")
    return image


def wait_until_healthy(image: Image, network: Sequence[str]) -> None:
    check = [*network, *image.command(*image.commands["HEALTHCHECK"])]
    for _ in range(PATIENCE_S):
        time.sleep(1)
        if (checked := subprocess.run(check, capture_output=True, text=True)).returncode == 0:
            return
    raise SystemExit(f"The health check never passed:\n{checked.stderr}")


def try_out(image: Image) -> None:
    # This downloads PostgreSQL, which the service could not do from its own network.
    image.run("trodden", "migrate")
    start = image.command(*image.commands["ENTRYPOINT"], *image.commands["CMD"])
    service = subprocess.Popen([*OWN_NETWORK, *start])
    try:
        network = ["nsenter", f"--net=/proc/{service.pid}/ns/net"]
        wait_until_healthy(image, network)
        repair = (PROJECT / "scripts/try_repair.py").read_bytes()
        image.run("python", "-", network=network, stdin=repair)
        image.run("trodden", "backup", "trodden.backup", network=network)
    finally:
        service.terminate()
        service.wait(PATIENCE_S)
    image.run("env", "TRODDEN_DATA_DIR=/data/new", "trodden", "restore", "trodden.backup")


def main() -> None:
    # The folder is deleted from out here, where nothing is mounted in it.
    with tempfile.TemporaryDirectory(prefix="trodden-image-") as name:
        inside = [sys.executable, __file__, "--inside", name]
        subprocess.run([*OWN_MOUNTS_AND_PROCESSES, *inside], check=True)
    print("The image's steps, its health check, a repair, a backup and a restore all passed.")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--inside", name]:
            try_out(build(make_base(Path(name, "base")), Path(name)))
        case _:
            main()
