"""Plots the square products that the benchmark printed. Needs matplotlib.

    cargo bench --bench gemm -- square | python3 benches/gemm/plot.py docs/gemm.svg
"""

import sys
from dataclasses import dataclass

import matplotlib.pyplot as plt


@dataclass
class Table:
    element: str
    vendor: str
    rows: list[list[str]]

    def column(self, index: int) -> list[float]:
        return [float(row[index]) for row in self.rows]


def parse(paragraph: str) -> Table:
    title, head, *lines = paragraph.splitlines()
    if "ratio" not in head:
        sys.exit("the benchmark found no vendor's library to compare with")
    rows = [line.split() for line in lines if not line.startswith("geometric")]
    return Table(title.split(", ")[1], head.split()[7], rows)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    device, *paragraphs = sys.stdin.read().split("\n\n")
    tables = [parse(paragraph) for paragraph in paragraphs if paragraph.startswith("square")]
    if not tables:
        sys.exit("the input has no table of square products")

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "gemm"})
    figure, panels = plt.subplots(1, len(tables), figsize=(3.6 * len(tables), 3.4), layout="constrained", squeeze=False)
    figure.suptitle(f"Square GEMM on {device.splitlines()[0]}")
    for panel, table in zip(panels[0], tables):
        sizes = table.column(1)
        panel.plot(sizes, table.column(7), "s--", color="gray", markersize=4, label=table.vendor)
        panel.plot(sizes, table.column(6), "o-", color="firebrick", markersize=4, label="hip-kernels")
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:.0f}")
        panel.set(title=table.element, xlabel="m = n = k", ylabel="TFLOP/s", ylim=(0, None))
        panel.grid(alpha=0.3)
        panel.legend(loc="lower right")
    figure.savefig(sys.argv[1], metadata={"Date": None})


if __name__ == "__main__":
    main()
