#!/usr/bin/env python3
"""Usage: test_first_hosts.py PLAIT. scripts/first-hosts on loopback, with TCP in place of RDMA."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PLAIT = Path(sys.argv.pop(1)).resolve()
SCRIPT = Path(__file__).resolve().parents[2] / "scripts/first-hosts"
TOKEN = "swordfish"

# It also gives the token away, and spoils two parts.
STAND_IN = f"""#!/bin/sh
[ "$1" = info ] || echo "token $PLAIT_TOKEN"
case $2 in
gather) exec sleep 1000 ;;
scatter) echo '```'; exit 0 ;;
esac
PLAIT_TRANSPORT=tcp PLAIT_PEER_TIMEOUT=2 exec '{PLAIT}' "$@"
"""


class FirstHosts(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.report = self.folder / "report.md"
        (self.folder / "tools").mkdir()
        (self.folder / "meson-info").mkdir()
        (self.folder / "meson-info/intro-tests.json").write_text("[]")
        (self.folder / "tools/plait").write_text(STAND_IN)
        (self.folder / "tools/plait").chmod(0o755)

    def start(self, *arguments, token=TOKEN):
        command = [SCRIPT, "--build", self.folder, "--report", self.report, "--wait", "60", *arguments]
        environment = os.environ | {"PLAIT_TOKEN": token, "PLAIT_INTERFACE": "lo"}
        process = subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def start_first(self, *arguments):
        """Returns the second host's arguments too."""
        first = self.start("--listen", "127.0.0.1", "--port", "0", "--quick", *arguments)
        first.stdout.readline()
        return first, first.stdout.readline().split()[2:]

    def verdicts(self):
        return dict(
            re.findall(r"^\| (\S+) \| (passed|FAILED|not run) \|", self.report.read_text(), re.MULTILINE)
        )

    def test_faults_pass_a_stranger_is_dropped_and_no_token_is_reported(self):
        first, call = self.start_first("--only", "Fault/kill, fault/freeze,link/tcp,fault/b")
        self.assertIn("another PLAIT_TOKEN", self.start(*call, token="other").communicate()[0])
        second = self.start(*call)
        self.assertEqual((first.wait(), second.wait()), (0, 0), first.stdout.read())

        names = ["host/versions", "host/info", "link/tcp", "fault/break", "fault/kill", "fault/freeze"]
        self.assertEqual(self.verdicts(), dict.fromkeys(names, "passed"))
        self.assertEqual(
            set(re.findall("^token (.*)", self.report.read_text(), re.MULTILINE)), {"", "(hidden)"}
        )
        self.assertNotIn(TOKEN, self.report.read_text())

    def test_it_goes_on_after_a_hang_and_a_silent_part_and_a_skip_is_no_pass(self):
        first, call = self.start_first("--only", "link/gather,link/scatter,suite", "--limit", "3")
        second = self.start(*call)
        self.assertEqual((first.wait(), second.wait()), (1, 1))
        self.assertEqual(list(self.verdicts().values())[2:], ["FAILED", "FAILED", "not run"])
        self.assertIn("first host: out of time", self.report.read_text())
        self.assertRegex(self.report.read_text(), r"\n```\n````\n")

    def test_the_report_outlives_the_second_host(self):
        first, call = self.start_first("--only", "link/gather")
        second = self.start(*call)
        second.stdout.readline(), second.stdout.readline()
        second.terminate()
        self.assertIn("lost the other host", first.communicate()[0])
        self.assertEqual(first.returncode, 1)
        self.assertEqual(list(self.verdicts().values()), ["passed", "passed", "not run"])

    def test_bad_input_is_refused_at_once(self):
        self.assertIn("no part begins with 'lnk'", self.start("--only", "lnk").communicate()[0])
        self.report.write_text("earlier")
        self.assertEqual(self.start().wait(), 2)
        self.assertEqual(self.report.read_text(), "earlier")


if __name__ == "__main__":
    unittest.main()
