"""Usage: count_tests.py BUILD REQUIRED_SUITE... [--without SUITE]...

Judges a run of `meson test` more strictly than Meson: a test that was skipped or never ran has
failed, and so has a required suite that is empty. Only the suite "cpu" may skip, since it needs
instructions that not every processor has. Such a test is named, and not counted.
"""

import argparse
import json
import sys
from pathlib import Path


def main(build: Path, required_suites: list[str], left_out: list[str]) -> int:
    defined = json.loads((build / "meson-info/intro-tests.json").read_text())
    log = build / "meson-logs/testlog.json"
    results = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    suites = {suite.partition(":")[2] for test in defined for suite in test["suite"]}
    wanted = [test for test in defined if test["suite"][0].partition(":")[2] not in left_out]

    excused = [test for test in results if test["result"] == "SKIP" and ":cpu / " in test["name"]]
    counted = [test for test in results if test not in excused]

    failures = [f"{test['name']}: {test['result']}" for test in counted if test["result"] != "OK"]
    passed = len(counted) - len(failures)
    failures += ["a test never ran"] * (len(wanted) - len(results))
    failures += [f"the suite {suite} has no tests" for suite in required_suites if suite not in suites]

    for test in excused:
        print(f"Not run, because this processor lacks the instructions: {test['name']}")
    for failure in dict.fromkeys(failures):
        print(f"Failed: {failure}")
    print(f"{passed} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("build", type=Path)
    parser.add_argument("required_suites", nargs="*")
    parser.add_argument("--without", action="append", default=[])
    arguments = parser.parse_args()
    sys.exit(main(arguments.build, arguments.required_suites, arguments.without))
