"""Sets the rounds' figures beside their targets."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from peers.text import describe_processor, format_table

from .experiments import CONNECTIONS, Sample, Samples

Arms = dict[str, list[Sample]]


@dataclass(frozen=True)
class Figure:
    title: str
    rounds: int
    measured: str
    result: str
    target: str
    met: bool


def middle(samples: list[Sample], key: str) -> float:
    return median(sample[key] for sample in samples)


def ratio(title: str, arms: Arms, order: tuple[str, str], key: str, unit: str, least: float) -> Figure:
    """The median of the rounds' own ratios, because the machine's speed drifts between rounds."""
    ratios = [over[key] / under[key] for over, under in zip(arms[order[0]], arms[order[1]], strict=True)]
    return Figure(
        title,
        len(ratios),
        ", ".join(f"{arm} {middle(samples, key):.0f} {unit}" for arm, samples in arms.items()),
        f"{median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f})",
        f"at least {least}x",
        median(ratios) >= least,
    )


def judge_stream(arms: Arms) -> Iterator[Figure]:
    yield ratio("One stream of 1 MiB messages", arms, ("plait", "ib_write_bw"), "BW_average", "MiB/s", 0.9)


def judge_nccl(arms: Arms) -> Iterator[Figure]:
    yield ratio("NCCL plugin, 1 MiB messages", arms, ("plugin", "ib_write_bw"), "BW_average", "MiB/s", 0.9)


def judge_connections(arms: Arms) -> Iterator[Figure]:
    title = f"{CONNECTIONS:,} connections"
    yield ratio(f"{title}: set-up", arms, ("dedicated", "pooled"), "setup_ms", "ms", 20)
    yield ratio(f"{title}: bandwidth", arms, ("pooled", "dedicated"), "BW_average", "MiB/s", 0.9)


def judge_fairness(arms: Arms) -> Iterator[Figure]:
    """The worst round counts, because the target is a bound."""
    for size, samples in arms.items():
        worst = max(sample["percentile_99_us"] for sample in samples) / 1000
        yield Figure(
            f"8 B all-reduce beside {size} messages",
            len(samples),
            f"median {middle(samples, 'median_us') / 1000:.1f} ms, "
            f"bulk {middle(samples, 'bulk_mbps'):.1f} Mb/s",
            f"p99 {worst:.1f} ms",
            "under 50 ms",
            worst < 50,
        )


def judge(samples: Samples) -> list[Figure]:
    judges = {
        "stream": judge_stream,
        "nccl": judge_nccl,
        "connections": judge_connections,
        "fairness": judge_fairness,
    }
    return [figure for name, arms in samples.items() for figure in judges[name](arms)]


def markdown(figures: list[Figure], kernel: str) -> str:
    rows = [["Measure", "Rounds", "Medians", "Result", "Target", "Met"]]
    rows += [
        [each.title, str(each.rounds), each.measured, each.result, each.target, "yes" if each.met else "NO"]
        for each in figures
    ]
    place = f"Measured on Soft-RoCE in Linux {kernel}, under emulation on {describe_processor()}."
    return "\n".join([*format_table(rows), "", place])
