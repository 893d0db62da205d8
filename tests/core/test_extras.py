import shlex
import subprocess
import venv
from pathlib import Path

import pytest

import shoalcast

ASK = "from shoalcast.core.extras import import_extra; import_extra('catboost', 'study', 'The study')"


@pytest.mark.parametrize(
    ("installer", "files", "expected"),
    [
        ("pip", ["{site}/pip/__init__.py"], "{python} -m pip install catboost"),
        ("pip", [], "pip --python {python} install catboost"),
        ("uv", [], "uv pip install --python {python} catboost"),
        ("uv", ["pipx_metadata.json"], "pipx inject {name} catboost"),
    ],
)
def test_the_command_for_a_missing_extra_suits_the_environment(tmp_path, installer, files, expected):
    venv.create(home := tmp_path / "my tools", symlinks=True)
    python, (site,) = home / "bin/python", home.glob("lib/*/site-packages")
    (site / "shoalcast").symlink_to(Path(shoalcast.__file__).parent)
    for name in ("{site}/shoalcast-1.dist-info/INSTALLER", *files):
        (path := home / name.format(site=site)).parent.mkdir(exist_ok=True)
        path.write_text(installer + "\n" if path.name == "INSTALLER" else "")
    said = subprocess.run([python, "-I", "-c", ASK], capture_output=True, text=True).stderr
    command = said.rpartition("The study needs the 'study' extra. Install it: ")[2]
    assert shlex.split(command) == [word.format(python=python, name=home.name) for word in expected.split()]
