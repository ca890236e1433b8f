"""The manual's pages and their examples. Run with a folder, it writes each C example there as NAME.inc."""

import re
import sys
from collections import namedtuple
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*) ?(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)

Example = namedtuple("Example", "page language tag text")


def examples(language):
    found = [Example(page.name, *fence) for page in PAGES for fence in FENCE.findall(page.read_text())]
    return [example for example in found if example.language == language]


if __name__ == "__main__":
    for example in examples("c"):
        file = Path(sys.argv[1], f"{example.tag}.inc")
        if not file.exists() or file.read_text() != example.text:
            file.write_text(example.text)
