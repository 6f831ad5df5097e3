"""What the benchmark's suites share: drawing a size, their command line, and their summary."""

import argparse
import random
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]


def log_uniform(draw: random.Random, least: int, most: int) -> int:
    return int(least * ((most + 1) / least) ** draw.random())


def parser_for(description: str | None, groups: Iterable[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--groups", nargs="+", choices=[*groups], default=[*groups])
    parser.add_argument("--json", type=Path, help="write the rows here, as tilework-bench does")
    return parser


def print_means(rows: list[Row], key: str = "ratio", remark: str = "") -> None:
    for group in dict.fromkeys(row["group"] for row in rows):
        ratios = [row[key] for row in rows if row["group"] == group]
        print(f"{group}{remark}: geometric mean {statistics.geometric_mean(ratios):.3f}, least {min(ratios):.3f}")
