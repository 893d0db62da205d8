"""Every example in the manual works. One module, so that one worker pays for warming up."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest

from docs.pages import PAGES, ROOT, Page
from docs.reader import Reader, examples_to_run
from docs.scenes import NOT_RUN
from shoalcast.core.errors import ShoalcastError

_IMPORT = "shoalcast catch import mackerel a.csv"


@pytest.fixture(scope="module")
def launcher(tmp_path_factory):
    """Its address, and the fishery that it built."""
    built, path = tmp_path_factory.mktemp("mackerel"), os.pathsep.join(filter(None, sys.path))
    environment = os.environ | {"PYTHONPATH": path, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    # A socket's path must be short.
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "docs.launcher", address := f"{folder}/launcher", built]
        with subprocess.Popen(command, cwd=ROOT / "tests", env=environment, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout.readline()
                yield address, built
            finally:
                process.kill()


@pytest.fixture
def reader(launcher, tmp_path, tmp_path_factory, request):
    return Reader(tmp_path, tmp_path_factory.mktemp("tools"), *launcher, request)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples_to_run(page)])
def test_a_page_can_be_followed_from_top_to_bottom(reader, name):
    reader.follow(PAGES[name])


@pytest.mark.parametrize(("name", "start"), NOT_RUN)
def test_each_excuse_is_for_exactly_one_example(name, start):
    assert sum(example.text.startswith(start) for example in PAGES[name].examples) == 1


@pytest.mark.parametrize(
    ("language", "wrong", "complaint"),
    [
        ("sh", "shoalcast grounds mackerel --harbour kushiro\nshoalcast status", "No such option"),
        ("sh", f"{_IMPORT} | cat", "Error: .*a.csv"),
        ("sh", "TOKEN=$(shoalcast token create boat --fishery herring)", "no fishery 'herring'"),
        ("sh", "shoalcast serve &\ncurl localhost:8000/v1/fisheries", "401"),
        ("sh", 'shoalcast serve --prot 1 &\nwhile kill -0 "$!"; do sleep 0.1; done', "No such process"),
        ("sh", "export SHOALCAST_ALERT_BOAT_URL=mailtos://mail.example.org", "not this machine"),
        ("sh", "printf 'date,lat,lon,catch\\n2024-10-01,41,147,5\\nsoon,41,147,5' > a.csv\n" + _IMPORT, "rejected: 1"),
        ("sql", "SELECT * FROM current_grounds", "no rows"),
        ("json", '{"data": {"id": 7}}', "not in the real"),
        ("toml", "[web]\nupload_gb = 1", "unknown key"),
        ("python", "from shoalcast.core.grid import Lattice", "Lattice"),
        ("text", "harbour: kushiro", "not printed"),
        ("ruby", "puts 1", "NOT_RUN"),
        ("", "shoalcast status", "NOT_RUN"),
    ],
)
def test_a_wrong_or_unlisted_example_fails(reader, language, wrong, complaint):
    reader.real_json = lambda: {"data": {"id": "msg_7"}}
    with pytest.raises((AssertionError, ImportError, ShoalcastError), match=complaint):
        reader.follow(Page("wrong.md", f"```{language}\n{wrong}\n```\n"))
