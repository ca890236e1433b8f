#!/usr/bin/python3
"""Usage: test_plot.py PLAIT. bench/plot draws the figures of real reports, and refuses other files."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BENCH = Path(__file__).resolve().parents[2] / "bench"
PLAIT = sys.argv.pop(1)
sys.path.insert(0, str(BENCH))

from peers.links import LINKS  # noqa: E402
from peers.plan import Entrant, Race, Role, Row, Sample  # noqa: E402
from peers.report import report_json  # noqa: E402
from plotting.reports import read_report  # noqa: E402

ODD_TEXT = r"_node$\frac$_a <b>"


def comparison():
    rows = [Row("allreduce", 1000), Row("allreduce", 4000)]
    entrants = [
        Entrant(name, name, role, "", [], {}, rows, [Sample(*row, 3, time, 0, "ring") for row in rows])
        for name, role, time in [("Plait", Role.SUBJECT, 1e-6), (ODD_TEXT, Role.PEER, 2e-6)]
    ]
    entrants.append(Entrant("failed", "failed", Role.PEER, "", [], {}, rows, failure="failed"))
    return report_json([Race(entrants, rows, 2, [0, 1], 1, 60, False, None, [])], LINKS["shm"], judges=False)


class Plot(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, report, encoding="utf-8"):
        (self.folder / name).write_text(report if isinstance(report, str) else json.dumps(report), encoding)
        return self.folder / name

    def measure(self, ranks, arguments, **settings):
        command = [PLAIT, "run", "-n", str(ranks), PLAIT, *arguments.split()]
        text = subprocess.check_output(
            command, env=os.environ | {"PLAIT_TRANSPORT": "tcp"} | settings, text=True
        )
        return json.loads(text), read_report(self.write("measured.json", text))

    def plot(self, *arguments):
        return subprocess.run([BENCH / "plot", *arguments], capture_output=True, text=True, check=False)

    def test_a_comparison_has_a_line_for_each_program_that_ran(self):
        [picture, times] = read_report(self.write("a.json", comparison(), "utf-8-sig"))
        self.assertAlmostEqual(times.panels[0].lines[ODD_TEXT][1000], 2)
        [chart] = picture.panels
        self.assertEqual(list(chart.lines), ["Plait", ODD_TEXT])
        self.assertAlmostEqual(chart.lines["Plait"][4000], 4)
        self.assertAlmostEqual(chart.lines[ODD_TEXT][1000], 0.5)

    def test_a_sweep_and_its_speeds(self):
        report, [sizes, links] = self.measure(
            3, "bench allreduce -b 64K -e 256K -f 4 --speeds -J -", PLAIT_ALGO="adaptive"
        )
        row = report["results"][1]
        self.assertEqual(sizes.panels[0].lines["in place"][row["size"]], row["in_place"]["busbw"])
        self.assertEqual(links.panels[0].megabits[2][0], report["learned_bytes_per_second"][2][0] * 8 / 1e6)

    def test_check(self):
        report, [picture] = self.measure(3, "check -D 0.05 -J -", PLAIT_HOST=ODD_TEXT)
        [sheet], [matrix] = report["matrices"], picture.panels
        self.assertEqual((matrix.ranks[2], matrix.troubles), (f"2 on {ODD_TEXT}", {}))
        self.assertEqual(matrix.megabits[0][1], sheet["bytes_per_second"][0][1] * 8 / 1e6)

        sheet["trouble"][2][1], sheet["bytes_per_second"][2][1] = "cut", None
        run = self.plot(self.write("a.json", report | {"faults": [{"kind": "cut"}]}), "--type", "svg")
        texts = set(ElementTree.parse(run.stdout.strip()).getroot().itertext())
        self.assertLessEqual({f"2 on {ODD_TEXT}", "cut", "plait check: unhealthy (cut)"}, texts)

    def test_scale(self):
        _, [picture] = self.measure(1, "bench scale -r 4,8 -q 3,none -J -", PLAIT_ALGO="pairwise")
        self.assertEqual(picture.panels[0].lines, {"budget 3": {4: 3, 8: 3}, "no budget": {4: 3, 8: 7}})

    def test_connections(self):
        report, [picture] = self.measure(2, "bench qp -q 1,2 -s 64 -n 4 --out_json_file -")
        [setup] = [chart for chart in picture.panels if chart.title == "Set-up"]
        self.assertEqual(setup.lines["pooled"][2], report["results"][3]["setup_ms"])

    def test_text_stays_text_and_a_bad_file_stops_no_other(self):
        bad, good = self.write("a.json", "# a table"), self.write("b.json", comparison())
        run = self.plot(bad, good, "--type", "svg", "--note", "$5 and $6")
        self.assertEqual(run.returncode, 1)
        self.assertEqual(
            run.stdout.split(), [f"{self.folder}/b-{name}.svg" for name in ("bandwidth", "time")]
        )
        texts = set(ElementTree.parse(self.folder / "b-bandwidth.svg").getroot().itertext())
        self.assertLessEqual({ODD_TEXT, "$5 and $6"}, texts)

    def test_other_files_are_refused_with_the_reason(self):
        reasons = {
            "it is not JSON": "",
            'it has no "command"': [1],
            "it is from 'plait info'": {"command": "plait info", "format": 1},
            "its format is 2": comparison() | {"format": 2},
            "it is not as bench/compare writes it": comparison() | {"results": [{}]},
            "it has no figures": comparison() | {"results": []},
        }
        files = [self.write(f"{index}.json", content) for index, content in enumerate(reasons.values())]
        run = self.plot(*files)
        self.assertEqual((run.returncode, run.stdout), (1, ""))
        for file, reason in zip(files, reasons, strict=True):
            self.assertIn(f"{file}: {reason}", run.stderr)


if __name__ == "__main__":
    unittest.main()
