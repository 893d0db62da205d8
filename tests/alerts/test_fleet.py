"""Who is told what."""

from datetime import timedelta
from itertools import count

import pytest
import shapely

from advised import NOW, SIGNED, add_area, ground
from alerts.fleet import EAST, WEST, fleet_project, forecast, join, told
from cases import TODAY, after, at
from shoalcast.advice.archive.runs import Kind
from shoalcast.advice.drawing.tracking import track
from shoalcast.alerts.delivery import list_messages, retry, send_now
from shoalcast.core.errors import ShoalcastError
from shoalcast.core.results import plain
from shoalcast.ledger import entries as ledger
from shoalcast.operations.amending import Signature, remove_areas, set_suspended
from shoalcast.operations.output_folder import keep_current

ROUND_WEST = shapely.box(145.6, 40.6, 146.9, 41.9)


def day_by_day(project, boat, *maps):
    said = []
    for day, peaks in enumerate(maps):
        forecast(project, peaks, after(day))
        said.append(told(project, boat, at(after(day))))
    return said


def test_a_ground_is_told_when_new_moved_and_faded_and_not_while_unchanged(tmp_path, database_url, boat):
    join(project := fleet_project(tmp_path, database_url))
    said = day_by_day(project, boat, {WEST: 0.8}, {WEST: 0.8}, {WEST: 0.9}, {(4, 3): 0.8}, {EAST: 0.8})
    assert said == [[("new", 146.25)], [], [], [("moved", 146.75)], [("new", 149.75), ("faded", 146.75)]]


def test_a_ground_near_the_threshold_does_not_flap(tmp_path, boat):
    join(project := fleet_project(tmp_path), probability=0.6)
    said = day_by_day(project, boat, *({WEST: top} for top in (0.59, 0.61, 0.58, 0.62, 0.56, 0.54, 0.59)))
    assert said == [[], [("new", 146.25)], [], [], [], [("faded", 146.25)], []]


def test_a_best_point_that_swaps_with_its_equal_has_not_moved(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    swaps = [{WEST: 0.8, (4, 3): 0.79}, {WEST: 0.79, (4, 3): 0.8}] * 2
    assert day_by_day(project, boat, *swaps) == [[("new", 146.25)], [], [], []]


@pytest.mark.parametrize(
    ("interest", "lon"),
    [
        ({"port": "home", "range_nm": 100}, 146.25),
        ({"area": (149, 40, -170, 44)}, 149.75),
        ({"probability": 0.75}, 146.25),
    ],
)
def test_a_subscriber_hears_only_of_their_own_grounds_from_the_start(tmp_path, boat, interest, lon):
    forecast(project := fleet_project(tmp_path), {WEST: 0.8, EAST: 0.7})
    assert join(project, now=NOW, **interest) == join(project, now=NOW, **interest)
    assert told(project, boat) == [("new", lon)]


@pytest.mark.parametrize(
    ("terms", "said"),
    [
        ({"destination": "office"}, "allows no destination"),
        ({"probability": 60}, "0.6 for 60%"),
        ({"range_nm": 50}, "where the boat starts"),
        ({"area": (40, 14, 44, 15)}, "misses the region"),
        ({"bulletin_hour": 24}, "0 to 23"),
        ({"timezone": "../Tokyo"}, "time zone"),
        ({"changes": False}, "nothing would be sent"),
    ],
)
def test_a_subscription_that_cannot_work_is_refused(tmp_path, terms, said):
    with pytest.raises(ShoalcastError, match=said):
        join(fleet_project(tmp_path), **terms)


def test_a_closure_cancels_for_those_who_were_told_and_reopening_tells_them_again(tmp_path, database_url, boat, radio):
    join(project := fleet_project(tmp_path, database_url))
    join(project, "radio", area=(149, 40, 151, 44))
    forecast(project, {WEST: 0.8, EAST: 0.7})
    told(project, boat)
    area = add_area(project, ROUND_WEST)["rules"][0]["id"]
    (post,) = boat.take()
    assert (post["type"], [(one["status"], one["lon"]) for one in post["grounds"]]) == (
        "cancellation",
        [("cancelled", 146.25)],
    )
    assert "41 15.0N 146 15.0E on 2024-09-11\nThe water is closed." in post["text"]
    assert len(radio.letters) == 1
    remove_areas(project, "fish", [area], SIGNED)
    assert told(project, boat) == [("new", 146.25)]


def test_a_ground_told_days_ago_is_cancelled_once_even_if_only_part_of_it_closes(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    day_by_day(project, boat, *[{WEST: 0.8}] * 5)
    now = at(after(4))
    add_area(project, shapely.box(146.6, 41.1, 146.7, 41.2), Signature("ana", now), last_day=after(4))
    (post,) = boat.take()
    assert [(one["valid_date"], one["reason"]) for one in post["grounds"]] == [
        (str(after(4)), "Part of the water is closed.")
    ]
    forecast(project, {WEST: 0.81}, after(4), 10)
    assert told(project, boat, at(after(4), 10)) == []


def test_a_revision_a_suspension_and_a_change_of_season_each_cancel(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    day_by_day(project, boat, {WEST: 0.8})
    forecast(project, {EAST: 0.8}, hour=7)
    assert told(project, boat) == [("cancelled", 146.25), ("new", 149.75)]
    set_suspended(project, "fish", True, Signature("ana", NOW, "Quota reached"))
    assert "Quota reached" in boat.take()[0]["grounds"][0]["reason"]
    set_suspended(project, "fish", False, SIGNED)
    assert told(project, boat) == [("new", 149.75)]
    keep_current(fleet_project(tmp_path, more="season = [1]"), "fish", NOW)
    assert [one["reason"] for one in boat.take()[0]["grounds"]] == ["Out of season."]


def test_revised_advice_is_dropped_but_a_ground_that_it_keeps_is_still_told(tmp_path, database_url, boat):
    join(project := fleet_project(tmp_path, database_url))
    forecast(project, {WEST: 0.8, EAST: 0.7})
    add_area(project, ROUND_WEST)
    assert told(project, boat) == [("new", 149.75)]
    assert [row["state"] for row in plain(list_messages(project, failures=False, limit=9))] == ["sent", "dropped"]


def test_an_alert_that_may_have_arrived_is_both_cancelled_and_told_again(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    forecast(project, {WEST: 0.8, EAST: 0.7})
    boat.status = 500
    told(project, boat)
    add_area(project, ROUND_WEST)
    first, boat.status = boat.take()[0], 200
    retry(project, None, NOW)
    assert told(project, boat) == [("cancelled", 146.25), ("new", 149.75)]
    assert plain(list_messages(project, failures=False, limit=1))[0]["message_id"] == first["id"]


def test_expired_advice_is_dropped_and_the_next_run_makes_it_good(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    forecast(project, {WEST: 0.8})
    assert told(project, boat, at(after(2), 0)) == []
    forecast(project, {WEST: 0.8}, after(2))
    assert told(project, boat, at(after(2))) == [("new", 146.25)]


@pytest.mark.parametrize("kind", [Kind.LATE, Kind.HINDCAST])
def test_late_runs_and_hindcasts_alert_nobody(tmp_path, boat, kind):
    join(project := fleet_project(tmp_path))
    forecast(project, {WEST: 0.8}, after(-1), kind=kind)
    join(project, probability=0.4, now=NOW)
    add_area(project, shapely.box(150, 43, 151, 44))
    assert not plain(list_messages(project, failures=False, limit=9))


def test_the_bulletin_comes_once_at_the_local_hour_as_small_plain_mail(tmp_path, database_url, radio):
    project = fleet_project(tmp_path, database_url, zone="Asia/Tokyo")
    join(project, "radio", port="home", range_nm=100, changes=False, bulletin_hour=18)
    forecast(project, {WEST: 0.8, EAST: 0.7}, flags={"long": "São = Tomé " * 300})
    for minutes, letters in ((-1, 0), (0, 1), (600, 1)):
        send_now(project, NOW + timedelta(minutes=minutes))
        assert len(radio.letters) == letters
    letter = radio.letters[0]
    text = letter.get_content()
    assert (letter.get_content_type(), letter["subject"]) == ("text/plain", "fish: grounds for 2024-09-11")
    assert text.isascii() and len(letter.get_payload()) <= 2000
    assert text.count("41 15.0N 146 15.0E (58 nm E) 80%") == 3 and "149 45.0E" not in text
    assert plain(list_messages(project, failures=False, limit=1))[0]["message_id"] in text


def test_a_ground_heard_of_only_in_a_bulletin_is_cancelled_for_the_day_that_closes(tmp_path, boat):
    join(project := fleet_project(tmp_path), changes=False, bulletin_hour=9)
    forecast(project, {WEST: 0.8})
    assert told(project, boat) == [("listed", 146.25)] * 3
    add_area(project, ROUND_WEST, first_day=after(3))
    assert [(one["status"], one["valid_date"]) for one in boat.take()[0]["grounds"]] == [("cancelled", str(after(3)))]


def test_with_no_forecast_the_bulletin_says_why_and_the_forecast_follows_when_it_comes(tmp_path, boat):
    join(project := fleet_project(tmp_path), changes=False, bulletin_hour=16)
    forecast(project, {WEST: 0.8}, after(-1))
    with project.db.write("test") as connection:
        ledger.record(connection, "fish", TODAY, ledger.State.WITHHELD, "sst is 9 days old.", NOW)
    for hour in (16, 17):
        send_now(project, at(TODAY, hour))
    assert [(post["type"], post["reason"]) for post in boat.take()] == [("no_forecast", "Withheld. sst is 9 days old.")]
    forecast(project, {WEST: 0.8}, hour=18)
    assert told(project, boat, at(TODAY, 18)) == [("listed", 146.25)] * 3


def test_a_closed_season_is_told_once(tmp_path, boat):
    join(project := fleet_project(tmp_path, more="season = [1]"), bulletin_hour=9)
    for day in range(3):
        send_now(project, at(after(day)))
    assert [post["type"] for post in boat.take()] == ["out_of_season"]


def test_a_ground_that_stays_put_keeps_its_id_whatever_far_leads_once_called_it():
    today = track([[ground()], [ground()]], [], {0: [ground(id="G1")], 1: [ground(id="G7")]}, 12, count(8))
    assert [(day[0].id, day[0].change.status) for day in today] == [("G1", "steady")] * 2


def test_alerts_put_proven_grounds_first_and_give_kinds_and_kilograms(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    forecast(project, {WEST: 0.9, EAST: 0.6}, proven=[EAST])
    send_now(project, NOW)
    (post,) = boat.take()
    said = [[ground[key] for key in ("lon", "kind", "expected", "expected_per")] for ground in post["grounds"]]
    assert said == [[149.75, "proven", 822, "hour"], [146.25, "scouting", 1233, "hour"]]
    assert "146 15.0E scouting 90%, about 1,200 kg per hour (410-2,600)" in post["text"]


def test_a_ground_follows_the_catches_though_its_old_point_is_as_likely(tmp_path, boat):
    join(project := fleet_project(tmp_path))
    said = []
    for day, proven in enumerate((WEST, (4, 3))):
        forecast(project, {WEST: 0.8, (4, 3): 0.79}, after(day), proven=[proven])
        said.append(told(project, boat, at(after(day))))
    assert said == [[("new", 146.25)], [("moved", 146.75)]]


def test_a_ground_that_leaves_the_map_with_its_evidence_fades_though_its_chance_holds(tmp_path, boat):
    join(project := fleet_project(tmp_path), area=(145, 39, 147, 44))
    forecast(project, {WEST: 0.8}, proven=[WEST])
    assert told(project, boat) == [("new", 146.25)]
    elsewhere = [(row, column) for row in range(4) for column in range(8, 12)]
    forecast(project, {WEST: 0.8, (8, 6): 0.9, (8, 9): 0.9, (6, 11): 0.9}, after(1), proven=elsewhere)
    assert told(project, boat, at(after(1))) == [("faded", 146.25)]
