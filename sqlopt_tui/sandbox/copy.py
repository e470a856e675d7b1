"""`--copy`: a query's tables, read from the user's server into a sandbox of their own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CopyOptions:
    max_mb: float = 2048
    rate_mb: float = 50  # Read from the source each second; 0 is no limit.
    sample: bool = False  # Past the cap, take a sample instead of refusing.
    refresh: bool = False  # Copy again even if an earlier copy would do.
