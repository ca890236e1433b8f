"""What this host has: Plait's programs, and the RDMA port that Plait would choose."""

from __future__ import annotations

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

# Beside the link tests, these break a device's QPs and kill its processes, with no privilege.
DEVICE_TESTS = ["test_recovery", "test_windows", "test_kills"]


@dataclass(frozen=True)
class Host:
    plait: str
    test_programs: dict[str, str]  # By name.
    port_flags: list[str]  # For perftest and `plait bench qp`. Empty if there is no RDMA port.


def find_test_programs(build: Path | None) -> dict[str, str]:
    """Those that the suite runs over RC in its guest."""
    if not build:
        return {}

    tests = json.loads((build / "meson-info/intro-tests.json").read_text())
    links = [word for test in tests if test["name"] == "calls-rc" for word in test["cmd"]]
    paths = [build / word for word in links if Path(word).name.startswith("test_")]
    if paths:
        paths += [build / "tests/fabric" / name for name in DEVICE_TESTS]
    return {path.name: str(path) for path in paths}


def find_port_flags(plait: str) -> list[str]:
    try:
        ports = json.loads(subprocess.check_output([plait, "info", "--json"], timeout=60))["port"]
    except subprocess.SubprocessError:
        return []  # The report will have the reason, under `plait info`.

    for name, port in ports.items():
        if port["chosen"] == "yes":
            device, number = name.rsplit(":", 1)
            index = re.search(r"index (\d+)", port["GID"])
            has_gid = index and port["link layer"] == "Ethernet"
            return ["-d", device, "-i", number, *(["-x", index[1]] if index and has_gid else [])]
    return []


def survey_host(plait: str, build: Path | None) -> Host:
    return Host(plait, find_test_programs(build), find_port_flags(plait))
