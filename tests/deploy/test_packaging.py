import ast
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from cases import TODAY, trained_project

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
LOADED_BY_NAME = {"httptools", "psycopg2-binary", "python-multipart", "tzdata", "zarr"}
PRIVATE = ("deploy/.env", "deploy/project/logbook.csv", "catches.csv")


def names(requirements):
    return {canonicalize_name(Requirement(line).name) for line in requirements}


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != "__pycache__")
    return {str(path.relative_to(folder)) for path in files}


def build(source, target):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target", target], cwd=source, check=True)
    (built,) = (source / "dist").iterdir()
    return built


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The source archive's folder, and the wheel made from it, from a checkout that has private files lying in it."""
    pytest.importorskip("hatchling")
    folder, left_out = tmp_path_factory.mktemp("build"), shutil.ignore_patterns("__pycache__")
    for name in ("service", "migrations"):
        shutil.copytree(ROOT / name, folder / name, ignore=left_out)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for name in PRIVATE:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("private")
    shutil.unpack_archive(build(folder, "sdist"), folder / "unpacked")
    (source,) = (folder / "unpacked").iterdir()
    return source, build(source, "wheel")


def test_the_wheel_holds_the_code_migrations_presets_and_static_files(built):
    with zipfile.ZipFile(built[1]) as wheel:
        held = {name.removeprefix("shoalcast/") for name in wheel.namelist() if ".dist-info/" not in name}
    migrations = {f"db/migrations/{name}" for name in files_in(ROOT / "migrations") - {"generate.py"}}
    assert held == files_in(ROOT / "service/shoalcast") | migrations
    assert {"db/migrations/env.py", "config/presets/demo.toml", "web/static/index.html"} <= held
    assert "research/reports/templates/study.html" in held


def test_the_installed_wheel_forecasts_away_from_the_checkout(built, tmp_path):
    home = tmp_path / "env"
    venv.create(home, symlinks=True)
    install = ("install", "--quiet", "--offline", "--no-deps", "--no-cache", "--python", home, built[1])
    subprocess.run([sys.executable, "-m", "uv", "pip", *install], check=True)
    # This lends the dependencies. The .pth files among them, which may point at the checkout, are not followed.
    (packages,) = home.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "SHOALCAST"))}

    def run(program, *arguments):
        command = [home / "bin" / program, *map(str, arguments)]
        return subprocess.check_output(command, cwd=tmp_path / "project", env=environment, text=True)

    trained_project(tmp_path / "project", bbox=(148, 40, 152, 43), days=400).db.engine.dispose()
    assert run("python", "-c", "import shoalcast; print(shoalcast.__file__)").startswith(str(packages))
    run("shoalcast", "run", "fish", "--date", TODAY)
    grounds = json.loads(run("shoalcast", "grounds", "fish", "--issued", TODAY, "--json"))["grounds"]
    assert grounds and all(0 < ground["probability"] < 1 for ground in grounds)

    (tmp_path / "new").mkdir()
    run("shoalcast", "db", "upgrade", "--config", shutil.copy(tmp_path / "project/shoalcast.toml", tmp_path / "new"))
    assert list((tmp_path / "new/.shoalcast").iterdir()), "The wheel's own migrations make a database."


def test_the_pins_cover_every_dependency_and_name_no_registry():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; [^/]+)?", line) for line in lines)
    pins = [Requirement(line) for line in lines]
    for wanted in map(Requirement, PROJECT["dependencies"] + EXTRAS["study"] + EXTRAS["cluster"] + EXTRAS["dev"]):
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == canonicalize_name(wanted.name)]
        assert versions and all(version in wanted.specifier for version in versions), f"{wanted}: run make constraints"


def test_the_source_archive_takes_no_private_file_from_the_checkout(built):
    assert files_in(built[0]) & {"pyproject.toml", *PRIVATE} == {"pyproject.toml"}


def test_each_import_is_declared_and_each_dependency_is_used():
    imported = set()
    for path in (*ROOT.glob("service/**/*.py"), *ROOT.glob("migrations/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                imported |= {module.partition(".")[0] for module in modules}
    providers = metadata.packages_distributions()
    libraries = imported - sys.stdlib_module_names - {"shoalcast"}
    used = {canonicalize_name(name) for module in libraries for name in providers[module]}
    needed = [line for line in PROJECT["dependencies"] if not (marker := Requirement(line).marker) or marker.evaluate()]
    assert (used | LOADED_BY_NAME) - names(EXTRAS["study"] + EXTRAS["cluster"]) == names(needed)


def test_each_dependency_has_a_lower_bound():
    assert not [line for line in PROJECT["dependencies"] if not re.match(r"[\w-]+[>=]=\d", line)]


def test_an_extra_is_the_library_that_its_error_names_and_never_shoalcast_itself():
    code = "".join(path.read_text() for path in ROOT.glob("service/**/*.py"))
    asked = {extra: {library} for library, extra in re.findall(r'import_extra\("(\w+)", "(\w+)"', code)}
    assert asked == {extra: names(EXTRAS[extra]) for extra in ("study", "cluster")}
    assert not any("shoalcast" in names(lines) for lines in EXTRAS.values())
