"""Usage: trace_rules.py FILE...

Checks traces against the rules of the Trace Event Format's JSON form that Perfetto's importer relies on.
"""

import json
import sys
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

REQUIRED = {
    "M": {"args"},
    "X": {"tid", "ts", "dur", "cat"},
    "i": {"tid", "ts", "s"},
    "b": {"ts", "cat", "id2"},
    "e": {"ts", "cat", "id2"},
}


def nanoseconds(event: dict[str, Any], key: str) -> int:
    return int(round(event[key] * 1000))


def check(events: list[dict[str, Any]]) -> None:
    named = {(event["pid"], event["tid"]) for event in events if event["name"] == "thread_name"}
    slices = defaultdict(list)
    open_messages: Counter[tuple[int, str, str]] = Counter()

    for event in events:
        assert REQUIRED[event["ph"]] | {"name", "pid"} <= event.keys(), event
        assert event["pid"] > 0 and event.get("ts", 0) >= 0 and event.get("dur", 0) >= 0, event
        if event["ph"] in "Xi":
            assert (event["pid"], event["tid"]) in named and 0 < event["tid"] < 2**31, event
        if event["ph"] == "X":
            slices[event["pid"], event["tid"]].append((nanoseconds(event, "ts"), nanoseconds(event, "dur")))
        if event["ph"] in "be":
            key = (event["pid"], event["name"], event["id2"]["local"])
            open_messages[key] += 1 if event["ph"] == "b" else -1
            assert open_messages[key] in (0, 1), event

    assert not +open_messages
    # Slices of one thread must not overlap in part.
    for track in slices.values():
        track.sort()
        for (start, length), (following, _) in pairwise(track):
            assert start + length <= following, (start, length, following)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        trace = json.loads(Path(name).read_text())
        check(trace if isinstance(trace, list) else trace["traceEvents"])
