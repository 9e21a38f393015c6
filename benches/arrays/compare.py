"""Runs the arrays benchmark, and then times the same work in PyTorch in the same way.

    python benches/arrays/compare.py [COMMAND...]    # by default, cargo bench --bench arrays
"""

import statistics
import subprocess
import sys
from collections.abc import Callable

import torch

LEN, ROUNDS, CALLS_PER_ROUND = 1 << 28, 9, 5


def rate(size: int, work: Callable[[], object]) -> float:
    """The median rate in GB/s of work that moves `size` bytes."""
    times: list[float] = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        work()
        start.record()
        for _ in range(CALLS_PER_ROUND):
            work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return size * CALLS_PER_ROUND / statistics.median(times) / 1e9


def main() -> None:
    command = sys.argv[1:] or ["cargo", "bench", "--bench", "arrays"]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    ours = {name: float(figure.split()[0]) for name, figure in (line.split(": ") for line in lines)}

    x = torch.rand(LEN, device="cuda")
    narrow = x.bfloat16()
    theirs = {
        "sum": rate(4 * LEN, x.sum),
        "prefix sum": rate(8 * LEN, lambda: x.cumsum(0)),
        "argmax": rate(4 * LEN, x.argmax),
        "cast to bf16": rate(6 * LEN, x.bfloat16),
    }
    for columns in (64, 1024, 4096, 131072):
        rows, narrow_rows = x.view(-1, columns), narrow.view(-1, columns)
        theirs[f"sum, rows of {columns}"] = rate(4 * (LEN + len(rows)), lambda: rows.sum(1))
        theirs[f"softmax, rows of {columns}"] = rate(8 * LEN, lambda: rows.softmax(1))
        theirs[f"softmax in bf16, rows of {columns}"] = rate(4 * LEN, lambda: narrow_rows.softmax(1))

    print(f"| work | ours, GB/s | PyTorch {torch.__version__}, GB/s | ratio |\n|---|---|---|---|")
    for name, figure in theirs.items():
        print(f"| {name} | {ours[name]:,.0f} | {figure:,.0f} | {ours[name] / figure:.2f}x |")


if __name__ == "__main__":
    main()
