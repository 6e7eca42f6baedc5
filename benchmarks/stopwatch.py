"""stopwatch.py REPORT PROGRAM [ARG...]: writes the program's seconds and peak KiB to REPORT.

Linux counts a parent's memory into its child's peak, so the parent must be this small.
"""

import os
import sys
import time


def main(report: str, *command: str) -> int:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    with open(report, "w") as file:
        print(seconds, usage.ru_maxrss, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
