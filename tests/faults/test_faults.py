"""One module, so that one worker pays for the undisturbed lives that all of these compare with."""

import math
import os
import re
import shutil
import time
from collections import Counter
from contextlib import contextmanager

import httpx
import pytest

from faults.commands import Command
from faults.life import wait_for
from faults.state import assert_same
from faults.story import STEPS, Step
from shoalcast.db.backup import check_backup

KILLS = int(os.environ.get("SHOALCAST_TEST_KILLS", 10))
ROUNDS = math.ceil(KILLS / 100)
DISTURBED = [name for name in STEPS if name != "subscribe"]
COMMANDS = [name for name in DISTURBED if name != "daemon"]
DAEMON = STEPS["daemon"]


def some_commands(random):
    """Two in the small sample, and all of them in turn in a large one."""
    return (random.sample(COMMANDS, len(COMMANDS)) * KILLS)[: max(2, KILLS // 12)]


def strike(life, step, expected, random, fault, number=None):
    """Starts the step, and calls `fault` with the command at the moment of that number, at any, or between two."""
    held, delay = number is not None or random.random() < 0.5, 0
    if not held:
        number, delay = expected.any_instant(random)
    elif number is None:
        number = expected.any_moment(random)
    print(f"{step.line}: {delay:.3f} s after moment {number}, {expected.moments[number][:2]}")
    command = life.start(step, number, held)
    if command.caught():
        time.sleep(delay)
        fault(command)
        if held:
            command.release()
    return command


def first_write(expected):
    """Where a fault is sure to be felt."""
    return expected.numbers("uncommitted")[0]


def assert_one_message(command, *words):
    """It may also have got through, or have finished first."""
    if command.wait():
        assert re.fullmatch(r"Error: .+\n", command.said), command.said
        assert all(re.search(word, command.said) for word in words), command.said
    return bool(command.wait())


def test_kills_leave_nothing_lost_doubled_or_half_published(world, random):
    landed, missed = Counter(), 0
    while landed.total() < KILLS / 2:
        with world.life() as life:
            for name, step in STEPS.items():
                expected = world.undisturbed[name]
                step.prepare(life.folder)
                if name not in DISTURBED:
                    life.do(step)
                    continue
                too_few = sum(kind == "uncommitted" for _, kind in landed.elements()) <= landed.total() / 3
                number = random.choice(expected.numbers("uncommitted")) if too_few else None
                command = strike(life, step, expected, random, Command.kill, number)
                if not life.recover(step, expected).matches(expected.after) and command.was_killed:
                    landed[name, command.moments[-1].kind] += 1
                else:
                    missed += 1
        assert missed <= landed.total() + 3, "Too few kills land while there is work left to do"
    by_step, by_kind = (dict(Counter(key[part] for key in landed.elements())) for part in (0, 1))
    print(f"Kills: {landed.total()} mid-work and {missed} too late. {by_step} {by_kind}")
    assert by_kind.get("uncommitted", 0) >= landed.total() / 5


@pytest.mark.parametrize("name", ["run", "closure"])
def test_the_first_commit_publishes_everything_and_leaves_no_file_under_the_old_rules(sqlite, name, random):
    step, expected = STEPS[name], sqlite.undisturbed[name]
    with sqlite.life(name) as life:
        assert strike(life, step, expected, random, Command.kill, expected.numbers("committed")[0]).was_killed
        assert life.check_remains(step, expected).work() == expected.after.work()


def test_a_command_that_loses_postgresql_says_so_and_can_be_repeated(postgis, random):
    server, failures = postgis.server, 0

    def crash(_):
        server.crash(restart=random.random() < 0.5)

    for name in some_commands(random):
        step, expected = STEPS[name], postgis.undisturbed[name]
        with postgis.life(name) as life:
            try:
                command = strike(life, step, expected, random, crash, None if failures else first_write(expected))
                failures += assert_one_message(command, "PostGIS database", "running")
            finally:
                server.start()
            life.recover(step, expected)
    print(f"Restarts: {len(some_commands(random))}, of which {failures} failed their command")
    assert failures


@pytest.mark.parametrize("_", range(ROUNDS))
def test_the_daemon_and_the_web_server_carry_on_by_themselves_after_postgresql_restarts(postgis, random, _):
    expected = postgis.undisturbed["daemon"]
    with postgis.life("daemon") as life:
        token = life.ask("token create boat --fishery fish", DAEMON.now).strip()
        web = life.start(Step("serve --port 0", DAEMON.now))
        wait_for(lambda: "Serving on" in web.said or not web.is_running(), lambda: web.said)
        address = re.search(r"http://[\d.:]+\d", web.said)[0]
        with httpx.Client(base_url=address, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client:
            assert client.get("/v1/fisheries/fish/grounds", timeout=60).status_code == 200
            daemon = strike(life, DAEMON, expected, random, lambda _: postgis.server.crash())
            try:
                assert client.get("/v1/fisheries/fish/grounds").status_code == 503
                wait_for(lambda: "_failed" in daemon.said, lambda: daemon.said)
            finally:
                postgis.server.start()
            life.let_claims_lapse()
            assert client.get("/v1/fisheries/fish/grounds").status_code == 200
            life.finish(DAEMON, daemon)
        # Ids have been skipped, so this compares what users are given.
        assert life.grounds(DAEMON) == expected.grounds[1]
        assert life.state().advice() == expected.after.advice()


@contextmanager
def short_of_room(world, disk):
    """Gives the fault. PostgreSQL stops if it is its log that has no room, so it is started again afterwards."""
    full = world.server.disk if world.server else disk
    try:
        yield lambda _: full.fill()
    finally:
        full.make_room()
        if world.server:
            world.server.start()


def test_a_full_database_disk_gives_one_message_and_loses_nothing(world, disk, random):
    names, failures = ["ingest", *some_commands(random)[1:]], 0
    for name in names:
        step, expected = STEPS[name], world.undisturbed[name]
        with world.life(name, within=disk.folder) as life:
            with short_of_room(world, disk) as fill:
                command = strike(life, step, expected, random, fill, None if failures else first_write(expected))
                failures += assert_one_message(command, "Make room|space")
            life.recover(step, expected)
    print(f"Full disks: {len(names)}, of which {failures} failed their command")
    assert failures


@pytest.mark.skipif(ROUNDS < 2, reason="Only in a large sample")
def test_the_daemon_carries_on_by_itself_once_there_is_room(world, disk, random):
    expected = world.undisturbed["daemon"]
    with world.life("daemon", within=disk.folder) as life:
        with short_of_room(world, disk) as fill:
            daemon = strike(life, DAEMON, expected, random, fill, first_write(expected))
            wait_for(lambda: "_failed" in daemon.said, lambda: daemon.said)
        life.let_claims_lapse()
        life.finish(DAEMON, daemon)
        assert life.state().advice() == expected.after.advice()


def test_a_full_output_folder_holds_up_no_closure(sqlite, disk):
    step, expected = STEPS["closure"], sqlite.undisturbed["closure"]
    with sqlite.life("closure") as life:
        out = life.folder / "out"
        (disk.folder / "out").mkdir()
        disk.fill()
        shutil.rmtree(out)
        out.symlink_to(disk.folder / "out")
        assert assert_one_message(life.start(step), "in force", "No space left", "out")
        disk.make_room()
        assert life.recover(step, expected).work() == expected.after.work()


def test_a_backup_that_is_killed_or_runs_out_of_room_leaves_no_file_that_looks_like_one(sqlite, disk, random):
    step = Step(f"db backup {disk.folder / 'copy.db'}")
    with sqlite.life("daemon") as life:
        killed = life.start(step, random.randrange(1, 50))
        assert killed.caught()
        killed.kill()
        cramped = life.start(step, random.randrange(1, 50))
        assert cramped.caught()
        disk.fill()
        cramped.release()
        assert assert_one_message(cramped, "Make room")
        assert not (disk.folder / "copy.db").exists()
        disk.make_room()
        life.do(step)
        check_backup(disk.folder / "copy.db")


def race(life, first, second, expected, random):
    """The second starts while the first is held at one of its moments."""
    number = expected.any_moment(random)
    print(f"{first.line}: held at moment {number}, {expected.moments[number][:2]}")
    ahead = life.start(first, number)
    assert ahead.caught(), ahead.said
    behind = life.start(second, 0, held=False)
    assert behind.caught(), behind.said
    behind.is_running(after=random.uniform(0.1, 0.6))
    ahead.release()
    return ahead, behind


@pytest.mark.parametrize("_", range(ROUNDS))
@pytest.mark.parametrize("name", ["ingest", "import", "run", "daemon"])
def test_two_at_once_do_the_work_once(world, name, random, _):
    step, expected = STEPS[name], world.undisturbed[name]
    with world.life(name) as life:
        commands = race(life, step, step, expected, random)
        life.finish(step, *commands)
        life.check_end(expected)
        assert not [entry for command in commands for entry in command.log if entry["level"] == "error"]


@pytest.mark.parametrize("_", range(ROUNDS))
def test_two_trainings_at_once_give_two_equal_versions_and_only_one_first_promotion(world, random, _):
    step, expected = STEPS["train"], world.undisturbed["train"]
    with world.life("train") as life:
        life.finish(step, *race(life, step, step, expected, random))
        state, (model,) = life.state(), expected.after.rows["models"]
        assert sorted(state.rows["models"], key=lambda row: row["id"]) == [model, model | {"id": 2, "version": 2}]
        assert [row for row in state.rows["promotions"] if row["action"] == "first"] == expected.after.rows[
            "promotions"
        ]


@pytest.mark.parametrize("_", range(ROUNDS))
def test_a_run_that_races_a_closure_ends_up_under_it(world, random, _):
    with world.life("run") as life:
        life.finish(STEPS["run"], *race(life, STEPS["run"], STEPS["closure"], world.undisturbed["run"], random))
        state, expected = life.state(), world.undisturbed["closure"].after
        assert state.standing_map() == expected.standing_map() != world.undisturbed["run"].after.standing_map()
        assert not life.files_behind(STEPS["run"])


def test_first_commands_at_once_create_one_database(world):
    step = Step("db upgrade")
    for _ in range(ROUNDS * (1 if world.server else 3)):
        with world.life(created=False) as life:
            commands = [life.start(step, 0) for _ in range(3)]
            assert all(command.caught() for command in commands)
            for command in commands:
                command.release()
            life.finish(step, *commands)
            assert_same(life.state(), world.undisturbed["ingest"].before)
