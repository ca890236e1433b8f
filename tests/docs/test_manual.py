#!/usr/bin/env python3
"""Usage: test_manual.py BUILD_FOLDER [TESTS]. docs/contributing.md explains the fences."""

import ast
import os
import re
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from manual import FENCE, PAGES, REPOSITORY, examples

BUILD = Path(sys.argv[1]).resolve()
PLAIT = BUILD / "tools/plait"

# Flags are read in order, so a bad one is refused before --help is reached.
FLAG_CHECKER = f"""#!/bin/sh
[ "$1" = run ] || set -- "$@" --help
exec {shlex.quote(str(PLAIT))} "$@"
"""


class InScratchFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ["bench", "examples", "scripts", "tests"]:
            (self.folder / name).symlink_to(REPOSITORY / name)
        for name in ["build", "build-test"]:
            (self.folder / name).symlink_to(BUILD)
        (self.folder / "train").symlink_to(BUILD / "tests/docs/train")

    def succeeds(self, *command, path=PLAIT.parent):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PLAIT_")}
        environment["PATH"] = f"{path}:{environment['PATH']}"
        ended = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )
        self.assertEqual(ended.returncode, 0, ended.stdout + ended.stderr)
        return ended.stdout

    def run_shell_examples(self, tags, *flags, **options):
        chosen = [example for example in examples("sh") if example.tag in tags]
        self.assertTrue(chosen)
        for example in chosen:
            with self.subTest(page=example.page, text=example.text):
                self.succeeds("bash", "-euo", "pipefail", *flags, "-c", example.text, **options)


class Examples(InScratchFolder):
    def test_every_fence_is_of_a_known_kind(self):
        self.assertLessEqual({each.tag for each in examples("sh")}, {"", "guest", "long", "ci", "elsewhere"})
        self.assertEqual({each.tag for each in examples("python")}, {"ci"})
        languages = {fence[0] for page in PAGES for fence in FENCE.findall(page.read_text())}
        self.assertLessEqual(languages, {"", "text", "json", "cmake", "sh", "c", "python"})

    def test_commands_run(self):
        self.run_shell_examples([""])

    def test_long_commands_have_good_flags(self):
        (self.folder / "plait").write_text(FLAG_CHECKER)
        (self.folder / "plait").chmod(0o755)
        self.run_shell_examples(["long"], path=self.folder)

    def test_the_rest_have_good_syntax(self):
        self.run_shell_examples(["ci", "elsewhere"], "-n")
        for example in examples("python"):
            ast.parse(example.text)

    def test_c_fragments_do_what_they_say(self):
        source = (REPOSITORY / "tests/docs/fragments.c").read_text()
        for example in examples("c"):
            self.assertIn(f'#include "{example.tag}.inc"', source, example)
        self.succeeds(PLAIT, "run", "-n", "8", BUILD / "tests/docs/fragments")


class Guest(InScratchFolder):
    def test_commands_run(self):
        self.run_shell_examples(["guest"])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Text(InScratchFolder):
    def test_links_lead_somewhere(self):
        for page in PAGES:
            for file, anchor in re.findall(
                r"\]\((?!http)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())
            ):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        self.assertEqual(
            [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()], []
        )

    def test_troubleshooting_quotes_real_messages(self):
        rows = re.findall(
            r"^\| (`.*?) \|", (REPOSITORY / "docs/troubleshooting.md").read_text(), re.MULTILINE
        )
        quotes = re.findall(r"`(.*?)`", " ".join(rows))
        library = (BUILD / "libplait.so").read_bytes()
        self.assertGreater(len(quotes), 20)
        self.assertEqual([quote for quote in quotes if quote.encode() not in library], [])

    def test_the_man_page_is_sound_and_has_flags_and_settings(self):
        self.succeeds("mandoc", "-T", "lint", "-W", "warning", BUILD / "tools/plait.1")
        text = re.sub(".\b", "", self.succeeds("mandoc", "-T", "ascii", BUILD / "tools/plait.1"))
        for words in ["plait bench scale [OPTIONS]", "--keep-going", "-q, --qp N[,N...]", "PLAIT_MAX_QPS"]:
            self.assertIn(words, text)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
