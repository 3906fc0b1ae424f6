"""The benchmark's output: a Markdown table, and what it was measured on."""
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

import ours
import peers
from recordings import Pair

HEADING = "| Work | Beside | Its figure | perfq | Ratio | Target | Met |\n" + "|---" * 7 + "|"
VERDICTS = {True: "yes", False: "**no**", None: "-"}


@dataclass
class Row:
    """`met` is None where there is nothing to compare with. `failed`: no answer, or a wrong one."""

    work: str
    beside: str = ""
    theirs: str = ""
    ours: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None
    note: str = ""
    failed: bool = False

    def __str__(self) -> str:
        verdict = "**failed**" if self.failed else VERDICTS[self.met]
        if self.note:
            verdict += f" ({self.note})"
        cells = [self.work, self.beside, self.theirs, self.ours, self.ratio, self.target, verdict]
        cells = [" ".join(cell.split()).replace("|", r"\|") for cell in cells]
        return f"| {' | '.join(cells)} |"


def figure(value: float) -> str:
    """Three digits, and no exponent."""
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1000)} ms"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"


def speed_row(work: str, peer: peers.Figure, command: str, seconds: float, target: float) -> Row:
    row = Row(work, peer.name, ours=duration(seconds), target=f"{target:g}x")
    if peer.seconds:
        row.beside += f" `{command}`"
        row.theirs = duration(peer.seconds)
        row.ratio = f"{figure(peer.seconds / seconds)}x"
        row.met = peer.seconds / seconds >= target
    return row


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    programs = [str(ours.PERFQ), peers.SYSTEM_PERF, peers.CONDA_PERF, peers.SAMPLY]
    return (f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
            f"{peers.MEMORY / 2**30:.0f} GiB, Linux {platform.release().split('-')[0]}; "
            f"load average {os.getloadavg()[0]:.1f} at the start.\n"
            + ", ".join(filter(None, map(peers.version, programs))) + ".")


def recordings_table(pairs: dict[str, Pair]) -> str:
    lines = ["| Recording | Samples, old and new | Size, old and new |", "|---|---|---|"]
    for name, files in pairs.items():
        samples = "; ".join(f"{ours.ask('info', path)['samples']:,}" for path in files)
        sizes = "; ".join(megabytes(path.stat().st_size) for path in files)
        lines.append(f"| {name} | {samples} | {sizes} |")
    return "\n".join(lines)
