"""Generated requests get no 5xx, and no answer outside the OpenAPI schema.

For a longer run, set FUZZ_OPTIONS, such as to `--phases coverage,fuzzing --max-examples 50`.
"""

import os
import subprocess
import sys
from pathlib import Path

from tests import world
from tests.service import ADMIN_TOKEN

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance"
CHECKS += ",response_schema_conformance"
SHORT_RUN = "--phases fuzzing --max-examples 6"


def test_generated_requests_meet_no_fault(live, tmp_path):
    world.add_everything(live)
    # Real ids in paths take the requests past the first 404.
    known = world.parameters(live).items()
    lines = [f'"path.{name}" = "{values[0]}"' for name, values in known if values]
    (tmp_path / "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
    run = [Path(sys.executable).with_name("schemathesis"), "run", f"{live.address}/openapi.json"]
    run += ["--header", f"Authorization: Bearer {ADMIN_TOKEN}", "--checks", CHECKS, "--seed", "1"]
    run += ["--suppress-health-check", "all", "--generation-database", "none", "--no-shrink"]
    # A generated URL could be anybody's, and the service would look it up and post to it.
    run += ["--exclude-operation-id", "create_webhook", "--exclude-operation-id", "update_webhook"]
    run += os.environ.get("FUZZ_OPTIONS", SHORT_RUN).split()
    for methods in ("--exclude-method", "--include-method"):
        ended = subprocess.run(
            [*run, methods, "DELETE"], cwd=tmp_path, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stdout + ended.stderr
