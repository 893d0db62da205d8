from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shoalcast.core.times import NEVER
from shoalcast.learners.memory.filter import Memory, Scales, match_moments
from shoalcast.learners.memory.fitting import Guess, fit_memory
from shoalcast.learners.memory.kernel import matern
from shoalcast.learners.memory.replay import Replay, Schedule

SCALES = Scales(np.array([0.4, 0.3]), np.array([[0.3, 0.3], [1.0, 1.0]]), np.array([1e-3, 0.1]), 0.3)
KNOTS = np.random.default_rng(0).uniform(0, 4, (12, 2))


def belief_at(memory, state, day, points):
    return memory.believe(state, np.full(len(points), day), points, points[:, None, :1], np.ones((len(points), 1)))


def memory_with(edges, high_grade=1):
    return Memory(SCALES, np.vstack([KNOTS, KNOTS]), np.array([0, 12, 24]), np.array(edges), high_grade)


@pytest.mark.parametrize(("lower", "upper"), [(-50, -1), (-0.2, 0.5), (1.5, 50)])
def test_one_grade_moves_the_mean_and_variance_as_sampling_does(lower, upper):
    latent, noise = np.random.default_rng(0).normal([[0.3], [0]], [[0.8], [0.5]], (2, 10**6))
    kept = latent[(lower < latent + noise) & (latent + noise < upper)]
    factor, surprise = match_moments(
        np.array([[0.64]]), np.array([0.3]), np.array([lower], float), np.array([upper], float), 0.25
    )
    gain = 0.64 / factor[0, 0]
    assert (0.3 + gain * surprise[0], 0.64 - gain**2) == pytest.approx((kept.mean(), kept.var()), abs=0.005)


def test_on_its_knots_and_with_fine_grades_the_filter_is_the_exact_gaussian_process():
    random, edges = np.random.default_rng(1), np.linspace(-5, 5, 1001)
    memory = memory_with(edges)
    days, points, grades = np.arange(40) // 4 * 3, KNOTS[random.integers(12, size=40)], random.integers(400, 600, 40)
    state = memory.blank()
    for day in np.unique(days):
        state = memory.absorb(state, days[days == day], points[days == day], grades[days == day])

    def covariance(ours, our_days):
        apart = np.linalg.norm((ours[:, None] - points)[..., None, :] * SCALES.sharpness, axis=-1)
        ages = np.abs(our_days[:, None] - days)[..., None]
        return (SCALES.variance * (1 + apart) * np.exp(-apart - ages * SCALES.fading)).sum(axis=-1)

    cross = covariance(KNOTS, np.full(12, 32))
    weights = np.linalg.solve(covariance(points, days) + SCALES.noise * np.eye(40), cross.T).T
    belief = belief_at(memory, state, 32, KNOTS)
    assert belief.terms.sum(axis=1) == pytest.approx(weights @ (edges[grades] + 0.005), abs=0.01)
    assert belief.variance == pytest.approx(SCALES.variance.sum() - (weights * cross).sum(axis=1), abs=0.01)


def test_knots_follow_the_catches_to_new_water_within_their_room():
    random, memory, room = np.random.default_rng(3), memory_with([-50, 0.0, 50]), np.array([12, 12])
    fixed = following = memory.blank()
    for day in range(30):
        points = random.uniform(0, 2, (8, 2)) + np.array([40 + day, 0])
        catches = np.full(8, day), points, np.ones(8, int)
        fixed, following = memory.absorb(fixed, *catches), memory.absorb(following, *catches, room)
        assert max(map(len, following.knots)) <= 13
    assert belief_at(memory, fixed, 30, points).log_odds == pytest.approx(0, abs=0.01)
    assert belief_at(memory, following, 30, points).log_odds.min() > 1.5


def test_a_late_catch_counts_as_it_would_have_on_time():
    memory, here, elsewhere = memory_with([-50, 0.0, 50]), KNOTS[:1], np.array([[90.0, 90.0]])
    old, new = (np.array([0]), here, np.array([1])), (np.array([10]), elsewhere, np.array([0]))
    on_time, late = (memory.absorb(memory.absorb(memory.blank(), *a), *b) for a, b in ((old, new), (new, old)))
    assert belief_at(memory, late, 11, here).terms == pytest.approx(
        belief_at(memory, on_time, 11, here).terms, abs=1e-6
    )
    assert belief_at(memory, late, 11, here).terms.min() > 0.05


def test_with_no_catches_the_chance_is_the_priors():
    memory = memory_with([-50, 0.5, 50])
    chance = 1 / (1 + np.exp(-belief_at(memory, memory.blank(), 0, KNOTS).log_odds))
    assert chance == pytest.approx(NormalDist().cdf(-0.5))


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(0, 50), st.sampled_from([1, 9, NEVER])), max_size=120),
    st.sets(st.integers(0, 100), min_size=1),
)
def test_late_and_withdrawn_catches_leave_the_state_of_a_fresh_start(catches, issues):
    day, delay, life = np.array(sorted(catches), int).reshape(-1, 3).T
    memory, issues, place = memory_with([-50, 0.0, 50]), np.array(sorted(issues)), np.arange(len(day))
    schedule = Schedule(day, day + delay, day + delay + life)

    def learn(state, chosen, issue=None):
        return memory.absorb(state, day[chosen], KNOTS[place[chosen] % 12] + 0.1, place[chosen] % 2)

    def afresh(issue, before):
        state, known = memory.blank(), (schedule.known_from <= issue) & (issue < schedule.known_until) & (day < before)
        for each in np.unique(day[known]):
            state = learn(state, known & (day == each))
        return state

    replay = Replay(learn, schedule, issues, memory.blank(), np.array([30]))
    for issue in [*issues[::10], issues[-1]]:
        np.testing.assert_array_equal(replay.on(issue).weights, afresh(issue, NEVER).weights)
    np.testing.assert_array_equal(replay.before(30).explained, afresh(issues[-1], 30).explained)


def test_fitting_finds_the_coordinate_that_matters():
    random = np.random.default_rng(2)
    points = random.uniform(0, 6, (800, 2))
    grades = np.digitize(np.sin(2 * points[:, 0]) + random.normal(0, 0.4, 800), [-0.5, 0, 0.5])
    memory = fit_memory(Guess(SCALES, 0.7, [40, 10]), points, np.arange(800), grades, 4, 2, seed=0)
    assert memory.scales.sharpness[0, 0] > 5 * memory.scales.sharpness[0, 1]
    assert memory.scales.variance[0] > 5 * memory.scales.variance[1]


def test_the_quick_kernel_is_the_matern_kernel():
    apart = np.linspace(0, 80, 8001)
    np.testing.assert_allclose(matern(apart**2, 2.0), 2 * (1 + apart) * np.exp(-apart), rtol=0, atol=2e-12)
