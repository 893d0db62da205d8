"""A PostgreSQL server and small disks that belong to the harness, so that it may break them."""

import os
import shutil
import socket
import subprocess
import tempfile
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg2

_ROOMY, _MARGIN = 2**30, 2**23
_SETTINGS = "-h 127.0.0.1 -c unix_socket_directories= -c fsync=off -c shared_buffers=16MB -c autovacuum=off -c jit=off"


class Disk:
    """A tmpfs where mounting is allowed, and otherwise a plain folder that cannot be filled."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.can_fill = bool(shutil.which("mount")) and self._mount(f"size={_ROOMY},mode=700", check=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.can_fill:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    def fill(self):
        self._mount(f"remount,size={shutil.disk_usage(self.folder).used + _MARGIN}")
        with suppress(OSError):
            (self.folder / ".ballast").write_bytes(bytes(2 * _MARGIN))

    def make_room(self):
        self._mount(f"remount,size={_ROOMY}")
        (self.folder / ".ballast").unlink(missing_ok=True)

    def _mount(self, options, check=True):
        command = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", self.folder]
        return not subprocess.run(command, check=check, capture_output=True).returncode


def postgres_programs():
    """Their folder, if they are installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Server:
    def __init__(self, disk):
        self.disk, self._data = disk, disk.folder / "data"
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(disk.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self._program("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")

    def start(self):
        """Unless it is up."""
        try:
            self._execute("SELECT 1")
        except psycopg2.OperationalError:
            self.crash(restart=True)

    def crash(self, *, restart=False):
        self._program("pg_ctl", "-m", "immediate", "stop", check=False)
        if restart:
            self._program("pg_ctl", "-l", os.devnull, "-o", f"-p {self._port} {_SETTINGS}", "start")

    def new_url(self):
        """Of a database that does not exist yet."""
        return self._url(f"life_{uuid.uuid4().hex}")

    def create(self, url, template_url=None):
        self._execute(f"CREATE DATABASE {_name(url)} TEMPLATE {_name(template_url or 'template1')} STRATEGY FILE_COPY")

    def drop(self, url):
        self._execute(f"DROP DATABASE IF EXISTS {_name(url)} WITH (FORCE)")

    def install_postgis(self):
        """In the default template: once, since it takes longer than most commands."""
        self._execute("CREATE EXTENSION postgis_raster CASCADE", "template1")

    def _url(self, database):
        return f"postgresql://postgres@127.0.0.1:{self._port}/{database}"

    def _execute(self, statement, database="postgres"):
        with closing(psycopg2.connect(self._url(database))) as connection:
            connection.autocommit = True
            connection.cursor().execute(statement)

    def _program(self, name, *arguments, check=True):
        command = [postgres_programs() / name, "-D", self._data, *arguments]
        subprocess.run(command, user=self._user, cwd="/", check=check, capture_output=True)


def _name(url):
    return url.rpartition("/")[2]


@contextmanager
def own_server():
    # Not under pytest's folder, which the server's user may not enter.
    with tempfile.TemporaryDirectory(prefix="shoalcast-faults-") as folder, Disk(Path(folder)) as disk:
        server = Server(disk)
        try:
            server.start()
            server.install_postgis()
            yield server
        finally:
            server.crash()
