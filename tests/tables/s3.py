"""A real S3 server, SeaweedFS from conda-forge, on loopback."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import s3fs

from trodden.settings import Settings
from trodden.store.postgres.install import installed

KEY, SECRET = "tests", "only-for-tests"
PORTS = [
    f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
]


def _free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def serving_s3(folder, bucket):
    """Gives the `storage_options` with which the bucket can be reached."""
    weed = installed(Settings().cache_dir / "seaweedfs", ["seaweedfs 4.*"]) / "weed"
    ports = _free_ports(len(PORTS))
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (folder / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    command = [
        *(weed, "server", "-s3", "-dir=.", "-s3.config=s3.json", "-ip=127.0.0.1"),
        *(
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.electionTimeout=200ms",
            "-master.heartbeatInterval=50ms",
            "-s3.port.iceberg=0",
        ),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        *("-master.volumeSizeLimitMB=16", "-volume.max=32"),
        *(f"-{name}={port}" for name, port in zip(PORTS, ports, strict=True)),
    ]
    # With a key and a region, the client looks for them nowhere else.
    options = {"key": KEY, "secret": SECRET, "endpoint_url": f"http://127.0.0.1:{ports[0]}"}
    options["client_kwargs"] = {"region_name": "us-east-1"}
    log = folder / "log"
    with log.open("wb") as file, subprocess.Popen(command, cwd=folder, stderr=file) as server:
        try:
            while not _listens(ports[0]):
                assert server.poll() is None, log.read_text()
                time.sleep(0.1)
            s3fs.S3FileSystem(**options).mkdir(bucket)
            yield options
        finally:
            server.kill()
            for port in ports:
                for left in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                    left.unlink()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
