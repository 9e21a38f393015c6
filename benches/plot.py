"""Draws the ratios in the manual's tables for arrays and the language model as bars.

    python3 benches/plot.py docs/performance.md > docs/ratios.svg
"""

import math
import re
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

SECTIONS = ["Arrays", "A language model"]

# In pixels: the room for labels, the length of a bar of 1x, and the height of a line.
LABELS, UNIT, LINE = 300, 80, 18


def ratios(section: str) -> Iterator[tuple[str, float]]:
    """Each cell like `1.25x`, named by its row, and by its column if the row has several."""
    for table in re.findall(r"(?:^\|.*\n)+", section, re.MULTILINE):
        head, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
        for row in rows:
            cells = [(column, cell) for column, cell in zip(head, row) if re.fullmatch(r"[\d.]+x", cell)]
            for column, cell in cells:
                yield row[0] if len(cells) == 1 else f"{row[0]}, {column}", float(cell[:-1])


def panel(title: str, bars: list[tuple[str, float]], top: int, most: int) -> Iterator[str]:
    yield f'<text x="8" y="{top}" font-weight="bold">{escape(title)}</text>'
    for tick in range(most + 1):
        x, colour = LABELS + tick * UNIT, "black" if tick == 1 else "lightgray"
        yield f'<text x="{x}" y="{top}" text-anchor="middle">{tick}x</text>'
        yield f'<path d="M{x} {top + 4}v{len(bars) * LINE + 2}" stroke="{colour}"/>'
    for line, (name, ratio) in enumerate(bars, 1):
        y = top + line * LINE
        yield f'<text x="{LABELS - 8}" y="{y}" text-anchor="end">{escape(name)}</text>'
        yield f'<rect x="{LABELS}" y="{y - 10}" width="{ratio * UNIT:.0f}" height="12" fill="firebrick"/>'


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sections = dict(part.split("\n", 1) for part in Path(sys.argv[1]).read_text("utf-8").split("\n## "))
    panels = {title: list(ratios(sections.get(title, ""))) for title in SECTIONS}
    if not all(panels.values()):
        sys.exit(f"the page needs a table of ratios under each of {SECTIONS}")

    most = math.ceil(max(ratio for bars in panels.values() for _, ratio in bars))
    shapes: list[str] = []
    top = LINE
    for title, bars in panels.items():
        shapes += panel(title, bars, top, most)
        top += (len(bars) + 2) * LINE
    size = f'width="{LABELS + most * UNIT + LINE}" height="{top - LINE}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print('<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
