"""The eight speed cases beside their peers, on SIMULATED data: `python benchmarks/run.py [CASE ...]`.

Each result replaces its namesake in results.json. Imports, compiling and making the inputs are off the clock on both
sides. If SHOALCAST_DATABASE_URL names a server, scratch databases on it take the place of SQLite.
"""

import json
import os
import pkgutil
import sys
import time
import traceback
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).with_name("results.json")
# Each case's module, and how many times faster than its peer it aims to be.
CASES = {
    "cycle": ("pipeline", 5),
    "hindcast": ("pipeline", 5),
    "ingest": ("pipeline", 2),
    "nested_cv": ("study", 5),
    "cascade": ("study", 3),
    "attributions": ("pipeline", 5),
    "series": ("habitat", 50),
    "point": ("serving", 2),
}


def measure(name: str) -> dict[str, Any]:
    module, target = CASES[name]
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")()
    except Exception as error:
        traceback.print_exc()
        return {"name": name, "target": target, "error": f"{type(error).__name__}: {error}"}
    ratio = found["peer_s"] / found["ours_s"]
    verdict = {"times_faster": ratio, "target": target, "met": ratio >= target}
    return {"name": name, **found, **verdict, "cores": len(os.sched_getaffinity(0)), "simulated": True}


def keep(result: dict[str, Any]) -> None:
    kept = {each["name"]: each for each in json.loads(RESULTS.read_text())} if RESULTS.exists() else {}
    kept[result["name"]] = json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))
    RESULTS.write_text(json.dumps([kept[name] for name in CASES if name in kept], indent=2) + "\n")


def summary(result: dict[str, Any]) -> str:
    if "error" in result:
        return "FAILED"
    return (
        "ours {ours_s:.3g} s, {ours_peak_mb:.0f} MB; peer {peer_s:.3g} s, {peer_peak_mb:.0f} MB; "
        "{times_faster:.1f}x against a target of {target}x"
    ).format(**result)


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in CASES]:
        sys.exit(f"There is no case called '{unknown[0]}'. Choose from: {', '.join(CASES)}.")
    failed = []
    for name in names:
        started = time.perf_counter()
        keep(result := measure(name))
        print(f"{name}: {summary(result)} (took {time.perf_counter() - started:.0f} s)", flush=True)
        failed += [name] if "error" in result else []
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
