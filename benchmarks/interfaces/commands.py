"""Every command, in an order in which each finds what it needs."""

import shutil
from collections.abc import Iterator
from typing import Any

from interfaces.inputs import TODAY, Input, ago, fill_archive
from interfaces.measuring import Shell
from scratch import scratch_database
from shoalcast.advice.formats import FORMATS
from shoalcast.db.database import URL_VARIABLE

HINDCAST_DAYS, STUDY_DAYS, _UNSEEN_DAYS = 4, 120, 60


def command_names(group: Any) -> Iterator[str]:
    for name, command in group.commands.items():
        yield from (f"{name} {inner}" for inner in command_names(command)) if hasattr(command, "commands") else [name]


def set_up(shell: Shell, case: Input) -> None:
    shell.time("--help")
    shell.time("init", "--config new.toml")
    shell.time("db upgrade, creating the tables")
    shell.time("ingest, the history", f"sea --from {ago(case.days + 31)}")
    shell.time("catch import, the history", "fish history.csv")
    shell.time("train", f"fish --until {ago(_UNSEEN_DAYS)}")
    shell.time("run, with an empty archive", f"fish --date {ago(1)}")
    fill_archive(shell.project, case.runs)
    shell.time(f"hindcast, {HINDCAST_DAYS} days", f"fish --from {ago(HINDCAST_DAYS)} --to {ago(1)}")
    shell.time("track-record, scoring the whole archive", "fish")
    shell.time("drift, the first check", "fish")


def work_a_day(shell: Shell) -> None:
    shell.time("alert subscribe", "fish office --port Hanasaki")
    shell.time("ingest, with nothing new", "sea")
    shell.time("catch import, one more day", "fish day-0.csv")
    shell.time("run, with its checks and alerts", "fish")
    shell.time("closure import", "fish closures.geojson")
    shell.time("suspend", "fish --reason benchmark")
    shell.time("resume", "fish")
    shell.time("closure remove", "fish 1")
    shell.time("catch undo", "fish 2")
    shell.time_until_idle("daemon, its first round")
    shell.time_until_idle("alert watch, its first look")


def read(shell: Shell) -> None:
    shell.time("status")
    shell.time("doctor")
    shell.time("grounds", "fish")
    shell.time("grounds, from a port", "fish --port Hanasaki --speed 10")
    for form in FORMATS:
        shell.time(f"export --format {form}", f"fish --output map.{form}")
    shell.time("grid", f"sea sst --date {ago(1)} --lat 40 --lon 155")
    shell.time("track-record, with nothing new", "fish")
    shell.time("drift, with nothing new", "fish")
    shell.time("drift, replaying a year", f"fish --from {ago(365)} --to {TODAY}")
    shell.time("replay", "fish")
    shell.time(f"backtest, {_UNSEEN_DAYS - 1} days", f"fish --from {ago(_UNSEEN_DAYS - 1)} --to {ago(1)}")
    for command in ("catch list", "catch export", "closure list", "model list", "model show"):
        shell.time(command, "fish")


def administer(shell: Shell) -> None:
    shell.time("alert test", "office")
    for command in ("list", "send", "outbox", "failures", "retry"):
        shell.time(f"alert {command}")
    shell.time("alert unsubscribe", "1")
    shell.time("token create", "skipper --fishery fish")
    shell.time("token list")
    shell.time("token revoke", "skipper")
    shell.time("train --recipe paper --learner lightgbm", f"fish --until {ago(_UNSEEN_DAYS)}")
    shell.time("model promote", "fish 2")
    shell.time("model rollback", "fish")


def analyse(shell: Shell) -> None:
    shell.time(f"study --quick, {STUDY_DAYS} days", f"fish --output study --from {ago(STUDY_DAYS)}")
    shell.time("habitat", "shark --output shark")


def copy(shell: Shell) -> None:
    shell.time("db backup", "backup.db")
    (elsewhere := shell.folder / "elsewhere").mkdir()
    shutil.copy(shell.folder / "shoalcast.toml", elsewhere)
    shell.time("db restore", "backup.db --config elsewhere/shoalcast.toml")
    with scratch_database() as url:
        if url:
            shell.time("db move", "--config elsewhere/shoalcast.toml", **{URL_VARIABLE: url})
    shutil.rmtree(elsewhere)
    (shell.folder / "backup.db").unlink()
