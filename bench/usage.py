"""What a running process has used, as Linux reports it."""

import re
from pathlib import Path


def peak_megabytes(process):
    return (
        int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    )


def processor_seconds(process):
    """Of the threads that are alive."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
