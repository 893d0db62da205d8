import subprocess
import sys

import pytest

from advised import bare_project, issue
from cases import TODAY, shoalcast
from shoalcast.core.saving import save


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_that_is_a_file_gains_the_export_and_nothing_else(tmp_path, name):
    issue(bare_project(tmp_path))
    export = ["export", "fish", "--issued", str(TODAY), "--format", "csv", "--output"]
    shoalcast(tmp_path, *export, "alone.csv")
    with (tmp_path / "all.txt").open("wb", buffering=0) as file:
        file.write(b"before\n")
        subprocess.run([sys.executable, "-m", "shoalcast", *export, name], cwd=tmp_path, stdout=file, check=True)
        file.write(b"after\n")
    assert (tmp_path / "all.txt").read_bytes() == b"before\n" + (tmp_path / "alone.csv").read_bytes() + b"after\n"


def test_a_link_is_followed_and_kept(tmp_path):
    (tmp_path / "latest.csv").symlink_to("monday.csv")
    save(tmp_path / "latest.csv", b"new")
    assert (tmp_path / "latest.csv").is_symlink()
    assert (tmp_path / "monday.csv").read_bytes() == b"new"
