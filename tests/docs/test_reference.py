"""The manual and the product name the same things, and every link leads somewhere."""

import re
import shlex
from importlib.resources import files
from typing import get_args

import pytest
import typer.main

from cases import project_with
from docs.pages import PAGES, ROOT, Page
from shoalcast.advice.formats import FORMATS
from shoalcast.cli import app
from shoalcast.config.settings import Section, Settings
from shoalcast.learners.catalogue import LEARNERS
from shoalcast.web.app import create_app

CLI = typer.main.get_command(app)
_INVOCATION = re.compile(r"^(?:#\s+)?(?:shoalcast|docker compose run .*?(?:daemon|backup)) (.*)", re.MULTILINE)
every_page = pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)


def commands(group=CLI, above=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(above + name, command)]


def options_of(*some):
    return {"--help", *(name for one in some for param in one.params for name in param.opts + param.secondary_opts)}


COMMANDS = dict(commands())
OPTIONS = options_of(CLI, *COMMANDS.values())


def parse(words, command=CLI):
    """As the command line does before it runs anything."""
    while words[:1] == ["--config"]:
        words = words[2:]
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    command.make_context("shoalcast", words)


def unknown_in(span):
    """The words of a code span that look like a command or an option of ours, and are not."""
    words, command = span.removeprefix("shoalcast ").split(), CLI
    if not words or not (span.startswith(("shoalcast ", "--")) or words[0] in CLI.commands):
        return []
    while hasattr(command, "commands") and words and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        if (command := command.commands.get(name := words.pop(0))) is None:
            return [name]
    known = OPTIONS if command is CLI else options_of(command)
    return [option for option in re.findall(r"--[a-z-]+", span) if option not in known]


def broken_links(page):
    for link in page.links:
        if "://" not in link:
            path, _, anchor = link.partition("#")
            target = ((ROOT / page.name).parent / path).resolve() if path else ROOT / page.name
            if not target.exists() or (anchor and anchor not in Page.at(target).anchors):
                yield link


def settings_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, Section):
        for key, field in annotation.model_fields.items():
            yield key, field.default
            yield from settings_in(field.annotation)
    for inner in get_args(annotation):
        yield from settings_in(inner)


def words_in_code(*names):
    pages = [PAGES[name] for name in names] or PAGES.values()
    code = (text for page in pages for text in (*page.spans, *(example.text for example in page.examples)))
    return set(re.findall(r"[\w-]+", " ".join(code)))


@every_page
def test_links_and_anchors_resolve(page):
    assert not list(broken_links(page))


@every_page
def test_commands_options_and_make_targets_exist_even_where_they_are_not_run(page):
    assert not [span for span in page.spans if unknown_in(span)]
    scripts = [example.text for example in page.examples if example.language == "sh"]
    for line in _INVOCATION.findall("\n".join(scripts)):
        parse(shlex.split(re.split(r" [&>|]", line)[0], comments=True))
    targets = re.findall(r"(?m)^make((?: [a-z-]+)+)", "\n".join(scripts + page.spans))
    assert set("".join(targets).split()) <= set(re.findall(r"(?m)^([a-z-]+):", (ROOT / "Makefile").read_text()))


def test_the_commands_that_presets_suggest_exist():
    presets = [file.read_text("utf-8") for file in files("shoalcast.config.presets").iterdir() if ".toml" in file.name]
    lines = _INVOCATION.findall("\n".join(presets))
    assert lines
    for line in lines:
        parse(shlex.split(line, comments=True))


def test_wrong_links_commands_and_options_are_noticed():
    links = ["absent.md", "api.md#absent", "map.jpg"]
    page = Page("docs/wrong.md", " ".join(f"[a]({link})" for link in [*links, "api.md#tokens"]))
    assert list(broken_links(page)) == links
    spans = ["shoalcast forecast", "catch redo", "run --port", "--harbour", "catch undo FISHERY --json"]
    assert list(map(unknown_in, spans)) == [["forecast"], ["redo"], ["--port"], ["--harbour"], []]
    with pytest.raises(Exception, match="not a date"):
        parse(["study", "squid", "--output", "study", "--from", "yesterday"])


def test_the_readme_leads_to_every_page():
    assert {name for name in PAGES if name != "README.md"} <= set(PAGES["README.md"].links)


def test_the_page_of_commands_has_them_all():
    page = PAGES["docs/commands.md"]
    first_cells = re.findall(r"(?m)^\| (`[a-z].*?) \|", page.text)
    assert set(re.findall(r"`([a-z-]+(?: [a-z]+)?)", " ".join(first_cells))) == set(COMMANDS)
    for option in ("--json", "--config"):
        line = re.search(rf"(?m)^- `{option}.*", page.text)[0]
        assert set(re.findall(r"`(.*?)`", line)) & set(COMMANDS) == {
            name for name, command in COMMANDS.items() if option not in options_of(command)
        }


def test_every_option_setting_format_and_learner_is_documented():
    on_by_default = {"--serve", "--changes"}
    assert not {name for name in OPTIONS if name.startswith("--")} - on_by_default - words_in_code()
    assert not {key for key, _ in settings_in(Settings)} - words_in_code()
    assert not set(FORMATS) - words_in_code("docs/forecasts.md")
    assert not set(LEARNERS) - words_in_code("docs/your-fishery.md")


def test_the_defaults_in_tables_are_those_of_the_settings():
    defaults = dict(settings_in(Settings))
    manual = "".join(page.text for page in PAGES.values())
    rows = re.findall(r'(?m)^\| `(\w+)` \| [`"]*([\d.:]+|true|false|apprise)[`"]* \|', manual)
    stated = {key: value for key, value in rows if defaults.get(key) is not None}
    assert len(stated) > 15
    assert stated == {key: str(defaults[key]).lower() for key in stated}


def test_the_page_of_the_api_has_every_route_and_no_other(tmp_path):
    served = {path for path in create_app(project_with(tmp_path, ""), None).openapi()["paths"] if "/v1/" in path}
    spans = (span.removeprefix("POST ").partition("?")[0] for span in PAGES["docs/api.md"].spans)
    paths = {span for span in spans if span.startswith("/")} - {"/openapi.json", "/v1"}
    documented = {path if path.startswith("/v1/") else "/v1/fisheries/{fishery}" + path for path in paths}
    assert {re.sub(r"{\w+}", "{}", path) for path in served} == {re.sub(r"{\w+}", "{}", path) for path in documented}


def test_the_architecture_has_every_room():
    rooms = {path.stem for path in (ROOT / "service/shoalcast").iterdir() if path.suffix in ("", ".py")}
    assert not {room for room in rooms if not room.startswith("_")} - set(PAGES["docs/architecture.md"].spans)


@pytest.mark.parametrize("name", ["docs/architecture.md", "docs/contributing.md"])
def test_the_files_that_engineers_are_sent_to_exist(name):
    paths = [span for span in PAGES[name].spans if re.fullmatch(r"[a-z_]+/[a-z_/]*(\.py|\.js)?", span)]
    assert paths
    assert not [path for path in paths if not ((ROOT / path).exists() or (ROOT / "service/shoalcast" / path).exists())]
