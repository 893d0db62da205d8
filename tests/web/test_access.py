"""Who may read what, and how much."""

import re

import httpx
import pytest

from advised import NOW, TOMORROW, bare_project, issue
from cases import TODAY, add_hauls, after, hauls_of, shoalcast
from served import FISH, client, running, token
from shoalcast.access import granting
from shoalcast.logbooks.importing import current_records
from shoalcast.operations.issuing.cycle import run_cycle

OTHER = '\n[fishery.secret_squid]\nregion = "sea"\n'
LOGBOOK = b"date,lat,lon,catch\n2024-09-01,41.2,148.3,500\n2024-09-02,41.4,148.1,0\n"
SPAN = {"from": "2024-09-01", "to": "2024-09-30"}
QUERIES = {
    "/point": {"lat": 41.2, "lon": 148.3},
    "/history/point": SPAN | {"lat": 41.2, "lon": 148.3},
    "/history/area": SPAN | {"west": 145, "south": 39, "east": 151, "north": 44},
    "/catches": SPAN,
}


def operations(api, fishery="fish"):
    """Every documented method and address under /v1, so that a new route is covered too."""
    values = {"fishery": fishery, "issued": str(TODAY), "variable": "sst", "format": "geojson"}
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        if path.startswith("/v1"):
            filled = re.sub(r"{(\w+)}", lambda name: values.get(name[1], "1"), path)
            yield from ((method, filled) for method in methods)


def test_every_data_route_needs_a_token_that_is_in_use(tmp_path):
    api = client(bare_project(tmp_path), None)
    routes = list(operations(api))
    assert len(routes) > 20
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer shoal_wrong"}, {"Authorization": "Basic Zm9v"}):
            answer = api.request(method, path, headers=headers | {"Content-Type": "application/json"}, content="{")
            assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_revoking_takes_effect_at_once_even_for_a_cached_answer(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)
    issue(project)
    api = client(project, name="Maru 7")
    tag = api.get(f"{FISH}/grounds").headers["ETag"]
    granting.revoke(project, "Maru 7", NOW)
    assert api.get(f"{FISH}/grounds", headers={"If-None-Match": tag}).status_code == 401


def test_the_command_line_shows_a_secret_once_and_stores_only_its_hash(tmp_path):
    project = bare_project(tmp_path)
    assert "--fishery" in shoalcast(tmp_path, "token", "create", "boat", fails=True)
    secret = shoalcast(tmp_path, "token", "create", "boat", "--fishery", "fish").strip()
    assert granting.identify(project, secret).role == "operator"
    assert not any(secret[6:].encode() in file.read_bytes() for file in (tmp_path / ".shoalcast").iterdir())
    shoalcast(tmp_path, "token", "revoke", "boat")
    (listed,) = shoalcast(tmp_path, "token", "list", "--json")
    assert listed["revoked_at"]
    assert listed.keys().isdisjoint({"token", "digest"})
    assert granting.identify(project, secret) is None


@pytest.mark.parametrize("role", ["operator", "manager"])
def test_another_fishery_looks_like_none_at_all(tmp_path, role):
    api = client(bare_project(tmp_path, more=OTHER), role)
    assert [fishery["name"] for fishery in api.get("/v1/fisheries").json()] == ["fish"]
    pairs = list(zip(operations(api, "secret_squid"), operations(api, "secret_squi"), strict=True))
    assert sum(real != near_miss for real, near_miss in pairs) > 15
    for (method, real), (_, near_miss) in pairs:
        one, other = (api.request(method, path) for path in (real, near_miss))
        assert (one.status_code, one.text) == (other.status_code, other.text), real
        assert "squid" not in one.text
        assert one.status_code in (403, 404) or real == near_miss, real


def test_an_operator_reads_no_catch_record(project):
    add_hauls(project, hauls_of((after(-1), 41.23456, 148.65432, 98765.0, "Hidden Maru")), NOW)
    run_cycle(project, "fish", TODAY, NOW)

    def everything(api):
        paths = [path for method, path in operations(api) if method == "get"]
        return {path: api.get(path, params=QUERIES.get(path.removeprefix(FISH))) for path in paths}

    managers, operators = everything(client(project, "manager")), everything(client(project))
    refused = {path for path, answer in operators.items() if answer.status_code == 403}
    assert refused >= {f"{FISH}/catches", f"{FISH}/models/1"}
    assert all(managers[path].status_code == 200 for path in refused)
    assert sum(answer.status_code == 200 for answer in operators.values()) > 15
    for secret in ("Hidden Maru", "41.23456", "98765.0", f'"newest_catch":"{after(-1)}"'):
        assert any(secret in answer.text for answer in managers.values())
        assert not any(secret in answer.text for answer in operators.values())
    assert not any(str(project.folder) in answer.text for answer in operators.values())


def test_only_a_manager_uploads_and_a_doubtful_logbook_is_refused(tmp_path, database_url):
    project = bare_project(tmp_path, database_url)

    def upload(api, content, **options):
        return api.post(f"{FISH}/logbooks", files={"file": ("log.csv", content)}, params=options)

    assert upload(client(project), LOGBOOK).status_code == 403
    api = client(project, "manager")
    doubtful = upload(api, LOGBOOK.replace(b"148.", b"120."))
    assert (doubtful.status_code, "outside the region" in doubtful.text) == (409, True)
    assert len(current_records(project, "fish")) == 0
    assert upload(api, LOGBOOK.replace(b"catch", b"haul7"), catch_column="haul7").json()["imported"] == 2
    assert upload(api, LOGBOOK.replace(b"catch", b"haul7") + b"\n").json()["duplicates"] == 2
    first = api.get(f"{FISH}/catches", params=SPAN | {"limit": 1}).json()
    second = api.get(f"{FISH}/catches", params=SPAN | {"limit": 1, "offset": first["next"]}).json()
    assert [page["catches"][0]["catch"] for page in (first, second)] == [500, 0]
    assert second["next"] is None


def test_an_upload_is_cut_off_at_its_limit_whether_or_not_it_says_its_size(tmp_path):
    project = bare_project(tmp_path, more="[web]\nupload_mb = 0.1")
    start = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n' + LOGBOOK
    parts = [start, *[b"\n" * 10_000] * 11, b"\r\n--x--\r\n"]
    headers = {"Authorization": f"Bearer {token(project, 'manager')}"}
    headers["Content-Type"] = "multipart/form-data; boundary=x"
    with running(project) as address, httpx.Client(base_url=address, headers=headers, trust_env=False) as api:
        for content in (b"".join(parts), iter(parts)):
            answer = api.post(f"{FISH}/logbooks", content=content)
            assert (answer.status_code, "100,000 bytes" in answer.text) == (413, True)
        assert api.post(f"{FISH}/logbooks", content=iter([*parts[:9], parts[-1]])).json()["imported"] == 2


def test_each_token_has_its_own_rate(tmp_path):
    project = bare_project(tmp_path, more="[web]\nrequests_per_minute = 3")
    api = client(project)
    answers = [api.get("/v1/me") for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert 0 < int(answers[-1].headers["Retry-After"]) <= 20
    assert api.get("/v1/me", headers={"Authorization": f"Bearer {token(project)}"}).status_code == 200


@pytest.mark.parametrize(
    ("damage", "status"), [("DROP TABLE grounds", 503), ("""UPDATE forecasts SET about = '{"x": 1}'""", 500)]
)
def test_a_failure_shows_nothing_of_the_inside(tmp_path, caplog, damage, status):
    project = bare_project(tmp_path)
    issue(project)
    with project.db.write("test") as connection:
        connection.exec_driver_sql(damage)
    answer = client(project).get(f"{FISH}/grounds", params={"date": str(TOMORROW)})
    assert answer.status_code == status
    assert not re.search("grounds|species|Error|/", answer.text)
    assert "Traceback" in caplog.text
