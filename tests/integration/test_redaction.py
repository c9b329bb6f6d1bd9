"""The password of a tracking URI appears in no output and in no file of a real run."""

import re

from tests.support.processes import find_free_port

PASSWORD = "hunter2?swordfish open#opensesame/letmein"
PASSWORD_PART_PATTERN = re.compile(b"hunter2|swordfish|opensesame|letmein")


def test_failed_connection_exposes_no_password(project):
    location = f"127.0.0.1:{find_free_port()}/mlflow"
    uri = f"postgresql://user:{PASSWORD}@{location}"
    result = project.run_snakemake("--config", f"tracking_uri={uri}", expect_success=False)
    assert f"postgresql://{location} cannot be used" in result.stderr
    assert not PASSWORD_PART_PATTERN.search((result.stdout + result.stderr).encode())
    file_paths = [path for path in project.directory.rglob("*") if path.is_file()]
    assert [path for path in file_paths if PASSWORD_PART_PATTERN.search(path.read_bytes())] == []
