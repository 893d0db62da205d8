"""What the API answers."""

import numpy as np
import pytest
import schemathesis
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from advised import DATE_LINE, NOW, SIGNED, TOMORROW, add_area, bare_project, issue
from cases import TODAY, after, at, copy_of, shoalcast
from served import FISH, client, running, token
from shoalcast.advice import answers
from shoalcast.advice.formats import FORMATS
from shoalcast.monitoring.watching import watch
from shoalcast.ocean.field_values import point_values
from shoalcast.ocean.ingest import ingest
from shoalcast.operations.amending import set_suspended
from shoalcast.operations.issuing.cycle import run_cycle
from shoalcast.operations.issuing.hindcast import hindcast

PEAK = {"lat": 42.25, "lon": 149.25}
AROUND_PEAK = shapely.box(149.1, 42.1, 149.4, 42.4)


@pytest.fixture
def advised(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)
    issue(project)
    return project


def test_a_closure_reaches_every_answer_and_no_cache_outlives_it(advised):
    api = client(advised)
    asked = {"grounds": {}, "point": PEAK, "layers": {}, "areas": {}, "files/gpx": {}}
    before = {path: api.get(f"{FISH}/{path}", params=query) for path, query in asked.items()}

    def again(path):
        return api.get(f"{FISH}/{path}", params=asked[path], headers={"If-None-Match": before[path].headers["ETag"]})

    assert {(again(path).status_code, again(path).content) for path in asked} == {(304, b"")}
    assert all("private, no-cache" in answer.headers["Cache-Control"] for answer in before.values())
    assert before["point"].json()["days"][1]["probability"] == before["grounds"].json()["grounds"][0]["probability"]
    add_area(advised, AROUND_PEAK)
    assert {again(path).status_code for path in asked} == {200}
    assert {day["state"] for day in again("point").json()["days"]} == {"closed"}
    assert again("layers").json()["layers"]["probability"][6][8] is None
    assert shapely.geometry.shape(again("areas").json()["features"][0]["geometry"]).equals(AROUND_PEAK)
    outlines = [shapely.geometry.shape(ground["outline"]) for ground in again("grounds").json()["grounds"]]
    assert outlines
    assert not shapely.intersects(outlines, AROUND_PEAK).any()
    then = api.get(f"{FISH}/grounds", params={"as_of": at(TODAY, 7).isoformat()})
    assert then.json() == before["grounds"].json()
    assert [one["revision"] for one in api.get(f"{FISH}/runs/{TODAY}").json()["revisions"]] == [1, 2]


def test_rules_are_sent_without_their_ids(tmp_path):
    issue(project := bare_project(tmp_path))
    add_area(project, AROUND_PEAK)
    set_suspended(project, "fish", True, SIGNED)
    rules, areas = (client(project).get(f"{FISH}/{path}").json() for path in ("rules", "rules/areas"))
    sent = [rules["suspension"], *rules["areas"], *rules["log"], areas["features"][0]["properties"]]
    assert len(sent) == 5 and all(rule["author"] == "ana" and not {"id", "removes_id"} & set(rule) for rule in sent)


def test_the_help_and_the_page_offer_every_format(tmp_path):
    downloads, usage = client(bare_project(tmp_path)).get("/static/formats.js"), shoalcast(tmp_path, "export", "--help")
    assert all(name in usage and f'"{name}": "{form.label}"' in downloads.text for name, form in FORMATS.items())


def test_when_the_day_turns_an_older_run_serves_with_its_age_until_none_covers_it(advised):
    clock = [NOW]
    api = client(advised, clock=lambda: clock[0])
    tag = {"If-None-Match": api.get(f"{FISH}/grounds").headers["ETag"]}
    clock[0] = at(after(3))
    later = api.get(f"{FISH}/grounds", headers=tag).json()
    assert (later["valid_date"], later["lead"], later["age_days"]) == (str(after(4)), 4, 3)
    assert api.get(f"{FISH}/grounds", params={"date": str(after(6))}).json()["lead"] == 6
    clock[0] = at(after(9))
    assert api.get(f"{FISH}/grounds", headers=tag).status_code == 404


def test_runs_come_in_pages_and_histories_follow_them(advised):
    for back in (1, 2):
        issue(advised, after(-back), peak=(6, 8 - back))
    api = client(advised)
    first = api.get(f"{FISH}/runs", params={"limit": 2}).json()
    rest = api.get(f"{FISH}/runs", params={"before": first["next"]}).json()
    assert [run["issue_date"] for run in first["runs"] + rest["runs"]] == [str(after(-back)) for back in range(3)]
    span = {"from": str(after(-30)), "to": str(TOMORROW)}
    point = api.get(f"{FISH}/history/point", params=PEAK | span).json()["days"]
    assert [day["probability"] for day in point] == [0.54, 0.675, 0.9]
    area = api.get(f"{FISH}/history/area", params=span | {"west": 148, "south": 42, "east": 150, "north": 43})
    assert [(day["best"], day["open_cells"]) for day in area.json()["days"]] == [(0.9, 8)] * 3


def test_files_are_those_of_export_and_large_answers_are_compressed(tmp_path, tmp_path_factory):
    project = bare_project(tmp_path)
    issue(project)
    api = client(copy_of(project, tmp_path_factory.mktemp("served")))
    for form in FORMATS:
        answer, file = api.get(f"{FISH}/files/{form}"), answers.export(project, "fish", form, NOW, answers.Asked())
        assert answer.content == file.content, form
        assert answer.headers["Content-Disposition"].endswith(file.name)
    assert api.get(f"{FISH}/layers").headers["Content-Encoding"] == "gzip"


@pytest.mark.parametrize(
    ("path", "status", "says"),
    [
        ("grounds?day=2024-09-12", 422, "day"),
        ("grounds?date=2024-09-12&lead=1", 422, "either"),
        ("grounds?speed=10", 422, "where the boat starts"),
        ("grounds?lat=40&lon=100&range=5", 200, "Nothing within reach"),
        ("grounds?as_of=2024-09-10T06:00", 422, "timezone"),
        ("point?lat=0&lon=0", 422, "outside the region"),
        ("point?lat=nan&lon=0", 422, "lat"),
        ("history/point?lat=42&lon=149&from=2000-01-01&to=2024-01-01", 422, "3,700 days"),
        ("runs?limit=401", 422, "400"),
        ("runs/2024-09-01", 404, "no run issued"),
    ],
)
def test_a_question_with_no_answer_is_told_why(tmp_path, path, status, says):
    project = bare_project(tmp_path)
    issue(project)
    answer = client(project).get(f"{FISH}/{path}")
    assert (answer.status_code, says in answer.text) == (status, True), answer.text


def test_the_coast_and_areas_are_cut_at_180_and_hold_the_right_places(tmp_path):
    project, water = bare_project(tmp_path, bbox=DATE_LINE), np.ones((30, 36), bool)
    water[10:14, 15:21] = False
    issue(project, water=water)
    add_area(project, shapely.box(179.2, 42.2, 180.8, 42.8))
    api = client(project)
    land = shapely.geometry.shape(api.get(f"{FISH}/coast").json())
    assert shapely.contains_xy(land, [179.8, -179.8, 177.2, 178.5], [41, 41, 39.2, 41]).tolist() == [1, 1, 1, 0]
    area = shapely.geometry.shape(api.get(f"{FISH}/areas").json()["features"][0]["geometry"])
    assert (area.bounds[0], area.bounds[2], area.area) == (-180, 180, pytest.approx(1.6 * 0.6))


@pytest.fixture(scope="module")
def whole(trained, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory.mktemp("whole"))
    config = project.folder / "shoalcast.toml"
    config.write_text(config.read_text() + "\n[web]\nrequests_per_minute = 100000\n")
    project = project.open(config)
    list(hindcast(project, "fish", [after(-back) for back in range(15, 0, -1)], NOW))
    run_cycle(project, "fish", TODAY, NOW)
    add_area(project, AROUND_PEAK)
    watch(project, "fish", NOW)
    return project


def test_an_ocean_layer_is_the_field_that_the_run_saw(whole, tmp_path):
    project = copy_of(whole, tmp_path)
    api = client(project)
    seen = api.get(f"{FISH}/layers/sst").json()
    assert (seen["basis"], seen["field_date"]) == ("forecast", str(TOMORROW))
    stored = point_values(project, "sea", "sst", TOMORROW, **PEAK).value
    assert seen["values"][6][8] == pytest.approx(stored, abs=1e-3)
    ingest(project, "sea", at(after(3)))
    assert point_values(project, "sea", "sst", TOMORROW, **PEAK).value != stored
    assert api.get(f"{FISH}/layers/sst").json() == seen
    assert api.get(f"{FISH}/layers/depth").json()["basis"] == "static"


def test_an_operator_sees_the_track_record_and_drift(whole):
    api = client(whole)
    record = api.get(f"{FISH}/track-record").json()
    assert record["issued"] is None
    assert 0.5 < record["hindcasts"]["overall"]["scores"]["auc"] <= 1
    assert {one["variable"] for one in api.get(f"{FISH}/drift").json()["inputs"]} == {"sst", "chl"}


def test_schemathesis_finds_no_server_error(whole):
    headers, answered = {"Authorization": f"Bearer {token(whole, 'manager')}"}, set()
    checks = [not_a_server_error, response_schema_conformance, status_code_conformance]
    with running(whole) as address:
        schema = schemathesis.openapi.from_url(f"{address}/openapi.json").include(path_regex="^/v1")
        for operation in (result.ok() for result in schema.get_all_operations()):
            # Random names would get no further than the token's list of fisheries.
            @settings(max_examples=12)
            @given(case=st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode))
            def ask(case):
                if "fishery" in (case.path_parameters or {}):
                    case.path_parameters["fishery"] = "fish"
                answered.add(case.call_and_validate(headers=headers, checks=checks).status_code)

            ask()
    assert answered >= {200, 404, 422}
