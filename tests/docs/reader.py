"""Someone who follows a page from top to bottom, doing what each example says."""

import json
import re
import tomllib
from contextlib import ExitStack
from functools import cache
from itertools import chain
from urllib.parse import urlsplit

from sqlalchemy import create_engine

from docs.scenes import NOT_RUN, SCENES, fishery
from docs.shell import open_shell
from shoalcast.config.loading import load_settings


class Reader:
    def __init__(self, folder, tools, launcher, built, request):
        self.folder, self.built, self._tools, self._launcher = folder, built, tools, launcher
        self.monkeypatch, self.stack = request.getfixturevalue("monkeypatch"), ExitStack()
        self.postgis = cache(lambda: request.getfixturevalue("postgis_url"))
        self.blanks = {}
        """Text that a reader replaces with their own, and a function that gives ours."""
        self.names = {}
        """What the Python examples start with."""
        self.real_json = None
        """Gives a real document, of which a JSON example must be a part."""
        self.before = ""
        """Commands that set the scene."""
        self._config, self._printed = folder / "shoalcast.toml", ""

    def follow(self, page):
        with self.stack:
            SCENES.get(page.name, fishery)(self)
            self.shell = self.stack.enter_context(open_shell(self.folder, self._tools, self._launcher))
            self.shell.run(self.before)
            for example in examples_to_run(page):
                try:
                    assert hasattr(self, f"_{example.language}"), "Teach Reader this language, or add to NOT_RUN."
                    getattr(self, f"_{example.language}")(example.text)
                except Exception as error:
                    error.add_note(f"In the example at {example.place}")
                    raise
            self.shell.finish()

    def configure(self, text):
        """A whole configuration replaces the file. A part of one is added to it."""
        given = tomllib.loads(text)
        if not any("bbox" in region for region in given.get("region", {}).values()):
            text = "".join(_lines(_merged(tomllib.loads(self._config.read_text("utf-8")), given)))
        self._config.write_text(text, "utf-8")
        load_settings(self._config)

    _toml = configure

    def _sh(self, text):
        for blank, ours in self.blanks.items():
            text = text.replace(blank, ours()) if blank in text else text
        for host in _hosts(text):
            assert host in ("127.0.0.1", "localhost"), f"{host} is not this machine. Give its scene a blank for it."
        self._printed = printed = self.shell.run(text)
        assert not re.search(r'rejected"?: ?[1-9]', printed), printed
        for name in re.findall(r"--output (\S+)", text):
            assert (self.folder / name).exists()

    def _text(self, text):
        """Output of the commands above it. Its figures are from other data, so only its labels are compared."""
        labels = re.findall(r"(?m)^\w+:", text)
        headings = " ".join(re.findall(r"(?m)^ *\w+(?:  +[a-z]\w+)+$", text)).split()
        assert labels or headings, "It has nothing to compare."
        invented = {*labels, *headings} - set(self._printed.split())
        assert not invented, f"These were not printed: {invented}"

    def _csv(self, text):
        (self.folder / "logbook.csv").write_text(text, "utf-8")

    def _sql(self, text):
        engine = create_engine(self.postgis())
        self.stack.callback(engine.dispose)
        with engine.connect() as connection:
            rows = connection.exec_driver_sql(text).all()
        assert rows, "It gave no rows."
        assert None not in chain(*rows)

    def _python(self, text):
        exec(text, self.names)

    def _json(self, text):
        invented = set(_shape(json.loads(text))) - set(_shape(self.real_json()))
        assert not invented, f"These are not in the real document: {invented}"


def examples_to_run(page):
    excused = tuple(start for name, start in NOT_RUN if name == page.name)
    return [example for example in page.examples if not example.text.startswith(excused)]


def _hosts(text):
    """Curl's address needs no scheme, and comes last in the examples."""
    addresses = re.findall(r"://([^\s'\"]+)", text) + re.findall(r"(?m)curl(?: .*)? \"?(?:\w+://)?(\S+)$", text)
    return [urlsplit(f"//{address}").hostname for address in addresses]


def _merged(held, given, inside=""):
    """Each variable has one source, so it is replaced whole."""
    both = [key for key in given if isinstance(held.get(key), dict) and inside != "variables"]
    return held | given | {key: _merged(held[key], given[key], key) for key in both}


def _lines(table, above=""):
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _lines(value, f'{above}"{key}".')
        else:
            yield f'{above}"{key}" = {json.dumps(value, default=str)}\n'


def _shape(value, place=""):
    yield place, type(value)
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from _shape(entry, f"{place}.{key}")
    elif isinstance(value, list):
        for entry in value:
            yield from _shape(entry, f"{place}[]")
