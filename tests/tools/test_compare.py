#!/usr/bin/env python3
"""bench/compare's verdicts, its pruning and its check of results."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from peers.libraries import Builder
from peers.links import LINKS
from peers.plan import Entrant, Race, Role, Row, Sample
from peers.race import prune
from peers.results import results_of
from peers.rows import KIB, MIB
from peers.targets import verdicts


def entrant(title, role, times, memory_share=0):
    """`times` has the rounds of each size. Plait's choice is always the ring."""
    rows = [Row("allreduce", size) for size in times]
    samples = [
        Sample(*row, 3, time, int(row.bytes * memory_share), "ring")
        for row in rows
        for time in times[row.bytes]
    ]
    return Entrant(title, title, role, "", [], {}, rows, samples)


def met(link, *entrants):
    race = Race(list(entrants), entrants[0].rows, 2, [0, 1], 1, 60, False, None, [])
    return [text.endswith(": met.") for text in verdicts(LINKS[link], results_of(race, LINKS[link]))]


class Verdicts(unittest.TestCase):
    def test_the_best_peer_sets_the_ratio_and_the_size_sets_the_bound(self):
        ours = entrant("plait", Role.SUBJECT, {KIB: [1], 64 * KIB: [1]})
        slow = entrant("slow", Role.PEER, {KIB: [9], 64 * KIB: [9]})
        fast = entrant("fast", Role.PEER, {KIB: [1.9], 64 * KIB: [1.9]})
        self.assertEqual(met("shm", ours, slow), [True, True])
        self.assertEqual(met("shm", ours, slow, fast), [True, False])

    def test_each_row_and_the_mean_are_judged_apart(self):
        ours = entrant("plait", Role.SUBJECT, {8: [1], KIB: [1]})
        self.assertEqual(met("tcp", ours, entrant("peer", Role.PEER, {8: [0.9], KIB: [0.9]})), [True, False])
        self.assertEqual(met("tcp", ours, entrant("peer", Role.PEER, {8: [0.7], KIB: [2]})), [False, True])

    def test_the_chosen_algorithm_is_not_its_own_rival(self):
        ours = entrant("plait", Role.SUBJECT, {KIB: [1]})
        ring = entrant("ring", Role.FORCED, {KIB: [0.5]})
        self.assertEqual(met("shm", ours, ring, entrant("tree", Role.FORCED, {KIB: [0.95]})), [True])
        self.assertEqual(met("shm", ours, ring, entrant("tree", Role.FORCED, {KIB: [0.85]})), [False])

    def test_growth_of_time_and_of_memory(self):
        linear = {128 * MIB: [1], 1280 * MIB: [10]}
        steeper = {128 * MIB: [1], 1280 * MIB: [13]}
        self.assertEqual(met("shm", entrant("plait", Role.SUBJECT, linear, 0.01)), [True, False])
        self.assertEqual(met("shm", entrant("plait", Role.SUBJECT, steeper)), [False, True])


class Rounds(unittest.TestCase):
    def test_pruning_keeps_a_peer_that_may_still_win(self):
        best = entrant("best", Role.PEER, {8: [1, 1], KIB: [1, 2]})
        other = entrant("other", Role.PEER, {8: [2, 2], KIB: [2, 3]})
        prune([best, other])
        self.assertEqual([[row.bytes for row in each.rows] for each in (best, other)], [[8, KIB], [KIB]])

    def test_a_wrong_result_ends_a_run(self):
        """The limit's program makes an all-reduce, whatever it is asked for."""
        cpus = ",".join(map(str, os.sched_getaffinity(0)))
        with tempfile.TemporaryDirectory() as folder:
            program = Builder(Path(folder), None, None).limit().program
            command = [program, "2", cpus, "0", "60", "allreduce", "1000", "gather", "1000"]
            run = subprocess.run(command, capture_output=True, text=True, check=False)

        self.assertEqual(run.returncode, 1)
        self.assertIn("Wrong output of gather on rank 0", run.stderr)
        self.assertNotIn("allreduce", run.stderr)


if __name__ == "__main__":
    unittest.main()
