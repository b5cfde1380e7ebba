"""Runs one command, and prints its output and resource usage as JSON.

A child's peak resident size starts at its parent's, so this script imports little and runs in a
process of its own.
"""

import argparse
import json
import os
import resource
import subprocess
import time
from pathlib import Path


def read_io_counters() -> dict[str, int]:
    """The kernel's counters for this process and the children that it has waited for."""
    lines = Path("/proc/self/io").read_text().splitlines()
    return {name: int(value) for name, value in (line.split(": ") for line in lines)}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--cgroup", type=Path)
    parser.add_argument("--address-space", type=int)
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()

    def apply_limits() -> None:
        if arguments.cgroup:
            (arguments.cgroup / "cgroup.procs").write_text(str(os.getpid()))
        if arguments.address_space:
            resource.setrlimit(resource.RLIMIT_AS, (arguments.address_space,) * 2)

    before, start = read_io_counters(), time.perf_counter()
    process = subprocess.run(
        arguments.command, stdout=subprocess.PIPE, text=True, preexec_fn=apply_limits, check=False
    )
    seconds = time.perf_counter() - start
    traffic = {name: value - before[name] for name, value in read_io_counters().items()}
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = {
        "status": process.returncode,
        "output": process.stdout,
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_bytes": usage.ru_maxrss * 1024,
        "device_read_bytes": traffic["read_bytes"],
        # Dirty pages of a file that is deleted before writeback never reach the device.
        "device_written_bytes": max(traffic["write_bytes"] - traffic["cancelled_write_bytes"], 0),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
