"""The map in a real browser, starting from the demo's link."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import shapely
from playwright.sync_api import expect, sync_playwright

from advised import DATE_LINE, NOW, SIGNED, add_area, bare_project, by_evidence, first_layers, issue
from cases import after, copy_of
from served import running, token
from shoalcast.access import granting
from shoalcast.advice.answers import Asked, grounds
from shoalcast.core.results import plain
from shoalcast.core.times import to_date
from shoalcast.logbooks.importing import current_records
from shoalcast.monitoring.watching import current_track_record
from shoalcast.operations.demo import build_demo, demo_project, demo_token
from shoalcast.research.habitat.store import publish

SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}
MARKUP = "<img src=x onerror=alert(1)>"
both_sizes = pytest.mark.parametrize("page", SIZES, indirect=True)
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The project, and what the command printed before it began to serve."""
    folder = tmp_path_factory.mktemp("demo")
    command = [sys.executable, "-m", "shoalcast", "demo", "--folder", folder, "--port", "0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = iter(lambda: server.stdout.readline() or "}\n", "}\n")
            printed = json.loads("".join(lines) + "}")
            yield demo_project(folder), printed
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])


@pytest.fixture
def page(browser, request):
    """Fails on a script error, a breach of the content policy, or a request that goes elsewhere or shows a token."""
    size, faults, addresses = getattr(request, "param", "desktop"), [], []
    with browser.new_context(viewport=SIZES[size], has_touch=size == "phone") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda sent: addresses.append(sent.url.partition("#")[0]))
        yield page
    assert not faults
    assert all(address.startswith("http://127.0.0.1:") and "shoal_" not in address for address in addresses)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_mark_in_the_middle_of_the_map_is_for_the_keyboard_alone(demo, page):
    page.goto(demo[1]["link"])
    page.locator("#first .frame").click(position={"x": 200, "y": 400})
    expect(page.locator("#cell .bars li")).to_have_count(10)
    expect(page.locator("#first .crosshair")).to_be_hidden()
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#first .crosshair")).to_be_visible()


@both_sizes
def test_an_operator_finds_a_ground_and_takes_it_away(demo, page):
    project, printed = demo
    page.goto(printed["link"].replace(printed["token"], token(project, fisheries=["mackerel"])))
    best = page.locator(".grounds > li").first
    expect(best).to_contain_text(f"{printed['grounds'][0]['probability']:.0%}")
    expect(page.locator("path.ground")).to_have_count(len(printed["grounds"]))
    expect(page.locator("path.closed, path.land")).to_have_count(2)
    assert "shoal_" not in page.url
    assert fits(page)
    assert page.evaluate("performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0)") < 500_000
    best.get_by_role("button").click()
    expect(best).to_contain_text("km²")

    page.locator("#day").press("ArrowRight")
    expect(page.locator(".kicker")).to_contain_text("In 2 days")
    page.get_by_label("Layer").select_option("Sea temperature")
    expect(page.locator("#legend")).to_contain_text("°C")
    page.keyboard.press("Tab")
    page.locator("#first .frame").press("Enter")
    expect(page.locator("#cell .bars li")).to_have_count(10)
    page.get_by_text("Rank for my boat").click()
    page.get_by_label("Speed").fill("12")
    page.get_by_label("Speed").press("Enter")
    expect(best).to_contain_text("nm at")

    shared = page.context.new_page()
    shared.goto(page.url)
    expect(shared.locator(".grounds").first).to_have_text(page.locator(".grounds").first.text_content())
    expect(shared.locator("#cell")).to_contain_text("°C")
    shared.close()
    page.get_by_text("Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="GPX").click()
    assert "<wpt" in download.value.path().read_text()
    page.get_by_role("link", name="Archive").click()
    expect(page.get_by_label("Compare with another run")).to_be_visible()
    expect(page.get_by_label("Show what was caught")).to_have_count(0)


@both_sizes
def test_a_manager_compares_past_runs_with_what_was_caught(demo, page):
    project, printed = demo
    busiest = np.bincount(days := current_records(project, "mackerel").day)[days.max() - 5 :].argmax() + days.max() - 5
    issued = to_date(busiest - 1)
    page.goto(f"{printed['link']}&view=archive&month={issued:%Y-%m}")
    page.locator(f"#run-{issued}").click()
    expect(page.locator("#first .caption")).to_contain_text(f"hindcast {issued.day} ")
    page.get_by_label("Show what was caught").check()
    expect(page.locator("#first path.haul")).to_have_count(int((days == busiest).sum()))
    page.get_by_label("Compare with another run").check()
    expect(page.locator("#second .caption")).to_contain_text(f"hindcast {(issued - timedelta(1)).day} ")
    expect(page.locator("#second path.haul")).to_have_count(int((days == busiest).sum()))
    assert fits(page)
    page.get_by_role("link", name="Track record").click()
    expect(page.locator("#hindcasts figure")).to_have_count(2)
    expect(page.locator("#hindcasts .worth")).to_contain_text("SIMULATED data, in hindcasts: hauls on our advice")
    expect(page.locator("#hindcasts .rivals tbody tr")).to_have_count(4)
    expect(page.locator("#drift")).to_contain_text("Sea temperature")
    assert fits(page)


def test_the_demo_has_a_track_record_that_shows_skill(demo):
    record = current_track_record(demo[0], "mackerel").hindcasts.overall
    assert record.records > 200 and record.scores["gain"] > 1.1 and record.intervals["auc"][0] > 0.55


def test_the_demo_runs_again_on_a_later_day(demo, tmp_path):
    project, later = copy_of(demo[0], tmp_path), datetime.now(UTC) + timedelta(12)
    list(build_demo(project, later))
    found = plain(grounds(project, "mackerel", later, Asked()))
    assert (found["issue_date"], bool(found["grounds"])) == (later.date(), True)
    assert granting.identify(project, demo_token(project, later))
    assert not granting.identify(project, demo[1]["token"])


def test_an_open_page_follows_closures_across_180_and_ends_with_its_token(page, tmp_path):
    project = bare_project(tmp_path, bbox=DATE_LINE, more=f'timezone = "UTC"\nports = {{ "{MARKUP}" = [43, 178] }}')
    issue(project, species=MARKUP)
    page.clock.install()
    with running(project) as address:
        page.goto(address)
        page.get_by_label("Token").fill(token(project, name=MARKUP))
        page.get_by_role("button", name="Sign in").click()
        expect(page.locator(".grounds > li").first).to_contain_text("42°15.0′N 178°45.0′W")
        pin = page.locator(".pin .rank", has_text="1").first.bounding_box()
        beside = (pin["x"] + pin["width"] + 6, pin["y"] + pin["height"] / 2)
        page.mouse.click(*beside)
        expect(page.locator("#cell .headline")).to_contain_text("90%")

        add_area(project, shapely.box(179.2, 42.1, 181.4, 42.4), replace(SIGNED, reason=MARKUP))
        page.clock.fast_forward(61_000)
        expect(page.locator("#cell")).to_contain_text("Closed on")
        page.mouse.move(beside[0] - 20, beside[1])
        expect(page.locator(".leaflet-tooltip")).to_contain_text(MARKUP)
        for place in (".kicker", ".port", ".who"):
            expect(page.locator(place)).to_contain_text(MARKUP)
        expect(page.locator("img[onerror]")).to_have_count(0)

        page.context.set_offline(True)
        page.clock.fast_forward(61_000)
        expect(page.locator("#trouble")).to_contain_text("may be out of date")
        granting.revoke(project, MARKUP, NOW)
        page.context.set_offline(False)
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        expect(page.locator("#stage")).to_be_hidden()


def test_a_habitat_is_shown_as_static(page, tmp_path):
    project = bare_project(tmp_path, more='[habitat.tuna]\nregion = "sea"\noccurrence = "tuna.csv"')
    grid = project.settings.region_of("fish").grid
    card = {"habitat": "tuna", "species": "tuna", "static": True, "meaning": "occurrence", "basin": "region"}
    card |= {"rmse_random": 0.02, "rmse_blocks": 0.04, "share_high": 0.1, "simulated": True, "credits": ["Us"]}
    bands = np.zeros((2, *grid.shape), np.float32)
    bands[0, 6, 8] = 0.87
    publish(project.db, card, {}, grid, bands, "test", NOW)
    with running(project) as address:
        page.goto(f"{address}/#token={token(project)}")
        expect(page.get_by_role("heading", name="No forecast for that day")).to_be_visible()
        page.goto(f"{address}/#view=habitats&at=42.3,149.3")
        expect(page.locator("#cell")).to_contain_text("87%")
        expect(page.locator("#first .caption")).to_contain_text("Static: not a forecast")
        expect(page.locator("#days")).to_be_hidden()


@both_sizes
def test_the_page_gives_kilograms_and_sets_scouting_apart(page, tmp_path):
    project = bare_project(tmp_path)
    issue(project, after(-1), layers=first_layers)
    issue(project, layers=by_evidence, flags={"learning": "Still learning."})
    with running(project) as address:
        page.goto(f"{address}/#token={token(project)}&at=42.25,149.25")
        expect(page.locator(".notice").first).to_have_text("Still learning.")
        proven, scouting = (page.locator(".grounds > li").nth(place) for place in (0, 1))
        expect(proven).to_contain_text("usually 13%")
        expect(proven).not_to_contain_text("Scouting")
        for place in (scouting, page.locator("#cell")):
            expect(place).to_contain_text("About 1,200 kg per hour (410–2,600)")
            expect(place).to_contain_text("Scouting")
            expect(place).not_to_contain_text("usual")
        expect(page.locator("path.ground.proven")).to_have_css("stroke-dasharray", "none")
        expect(page.locator("path.ground.scouting").first).not_to_have_css("stroke-dasharray", "none")
        page.get_by_label("Layer").select_option("Expected catch")
        expect(page.locator("#legend")).to_contain_text("Expected catch, kg per hour")
        expect(page.locator("#legend .ticks span").last).to_have_text("1,600")
        assert fits(page)

        page.goto(f"{address}/#view=archive&layer=expected&versus={after(-1)}")
        expect(page.locator("#second .caption")).to_contain_text("does not have that layer")
        page.goto(f"{address}/#view=archive&layer=expected&issued={after(-1)}")
        expect(page.locator("#legend")).to_contain_text("Chance of at least 100 kg")
        expect(page.locator(".grounds").first).not_to_contain_text("kg")
