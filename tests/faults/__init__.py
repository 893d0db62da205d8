"""Kills, restarts, full disks and races, under the real command line. docs/runbook.md says how to run more of them."""
