from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cases import hauls_of
from shoalcast.core.grid import distance_km
from shoalcast.core.records import Records
from shoalcast.core.times import NEVER, day_number, to_date
from shoalcast.logbooks.sharing import pooled, shared

MAY = date(2024, 5, 10)
OTHERS = [(MAY - timedelta(200), 10, 10, 5, name) for name in ("X", "Y")]
"""Far away and long ago, but they make the logbook a fleet's."""


def shared_on(*hauls, others=OTHERS):
    records = Records.in_bulk(hauls_of(*others, *[(MAY + timedelta(day), lat, 0, 5, name) for day, lat, name in hauls]))
    return [to_date(day) for day in pooled(records).known_from[len(others) :]]


def test_a_haul_waits_for_the_third_vessel_and_the_fourth_does_not_wait():
    days = shared_on((0, 50, "A"), (1, 50.1, "B"), (5, 50.2, "C"), (6, 50, "D"))
    assert days == [date(2024, 5, 16)] * 3 + [date(2024, 5, 17)]


def test_a_lone_haul_enters_with_the_first_batch_after_thirty_days():
    assert shared_on((0, 50, "A"), (-8, 20, "A"), (-7, 30, "A")) == [
        date(2024, 7, 1),
        date(2024, 6, 1),
        date(2024, 7, 1),
    ]


def test_company_must_be_near_recent_named_really_other_and_shared_itself():
    for company in (
        [(0, 50.6, "B"), (0, 50, "C")],
        [(-15, 50, "B"), (0, 50, "C")],
        [(0, 49.6, "B"), (0, 50.4, "C")],
        [(0, 50, ""), (0, 50, "n/a"), (0, 50, "C")],
        [(0, 50, "a "), (0, 50, "07"), (0, 50, "7")],
    ):
        assert shared_on((0, 50, "A"), *company)[0] == date(2024, 7, 1)


def test_one_partys_logbook_is_open_until_a_second_vessel_reports_and_again_a_year_later():
    days = shared_on((0, 50, "A"), (1, 20, ""), (2, 30, "B"), (3, 40, "A"), (366, 50, "A"), (367, 60, "A"), others=[])
    waits = [(day - MAY).days - fished for day, fished in zip(days, (0, 1, 2, 3, 366, 367), strict=True)]
    assert [wait == 1 for wait in waits] == [True, True, False, False, False, True]


def test_open_sharing_waives_the_wait():
    records = Records.in_bulk(hauls_of(*OTHERS, (MAY, 50, 0, 5, "A")))
    assert shared(records, "open").records is records
    assert shared(records, "pooled").has_report_within(day_number(MAY) + 8, 7)


def test_a_correction_of_a_lone_haul_waits_too_and_the_old_version_stands_meanwhile():
    records, told = (
        Records.in_bulk(hauls_of(*OTHERS, *[(MAY, 50, 0, kg, "A") for kg in (5, 9)])),
        day_number(date(2024, 8, 1)),
    )
    records.known_until[2] = records.known_from[3] = told
    found = pooled(records)
    assert found.known_until[2] == found.known_from[3] == day_number(date(2024, 9, 1)) and found.known_until[3] == NEVER


HAULS = st.tuples(st.integers(0, 60), st.floats(50, 51.5), st.sampled_from("ABCDE"), st.sampled_from([1, 1, 4, 50]))


@given(st.lists(HAULS, min_size=1, max_size=40), st.integers(0, 120))
def test_only_hidden_or_old_hauls_are_shared_and_later_reports_change_no_past_day(hauls, after):
    today = day_number(MAY) + after
    records = Records.in_bulk(
        hauls_of(*OTHERS, *[(MAY + timedelta(day), lat, 0, 5, name) for day, lat, name, _ in hauls])
    )
    records = replace(records, known_from=records.day + np.array([1, 1, *(haul[3] for haul in hauls)]))
    reported, is_shared = records.known_on(today), pooled(records).known_from <= today
    assert (pooled(reported).known_from <= today).tolist() == is_shared[records.known_from <= today].tolist()
    for place in np.flatnonzero(records.day > today - 30):
        haul = records[[place]]
        near = distance_km(haul.lat, 0, records.lat, records.lon) <= 30 * 1.852
        vessels = set(records.vessel[is_shared & near & (np.abs(records.day - haul.day) <= 14)])
        assert len(vessels) >= 3 or not is_shared[place]
