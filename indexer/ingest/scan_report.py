"""What a scan, or a manifest's sync, did."""

from dataclasses import dataclass, field, replace

from indexer.jobs.progress import Failure

_FAILURES_SHOWN = 50


@dataclass(frozen=True)
class ScanReport:
    added: int = 0
    """Files that are new, or whose bytes changed."""
    unchanged: int = 0
    missing: int = 0
    embedded: int = 0
    skipped: int = 0
    offline: list[str] = field(default_factory=list)
    failed: list[Failure] = field(default_factory=list)

    def __add__(self, later: "ScanReport") -> "ScanReport":
        """Of two steps of one job, whose list of failures the later one has whole."""
        sums = {name: value + getattr(later, name) for name, value in vars(self).items()}
        return replace(ScanReport(**sums), failed=later.failed)


def summary_of(report: ScanReport, seconds: float | None = None) -> str:
    took = "" if seconds is None else f", in {seconds:.1f} s"
    lines = [f"Failed: {file.path}: {file.reason}" for file in report.failed[:_FAILURES_SHOWN]]
    if (more := len(report.failed) - _FAILURES_SHOWN) > 0:
        lines.append(f"{more} more failed; `likeness index --json` lists them all.")
    lines += [f"Offline: {path} (its photos stay searchable)" for path in report.offline]
    lines.append(
        f"{report.added:,} added ({report.embedded:,} embedded), {report.unchanged:,} unchanged, "
        f"{report.missing:,} missing, {len(report.failed):,} failed, "
        f"{report.skipped:,} skipped{took}."
    )
    return "\n".join(lines)
