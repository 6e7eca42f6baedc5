"""The process that the launcher starts, detached: it drains the spool and exits.

python -m sessrec.worker DATA_FOLDER PROCESS_ID
"""

import gc
import os
import sys


def main(folder: str, process_id: str) -> int:
    # Before the imports, which are most of its work: they make many objects and few cycles.
    gc.set_threshold(100_000)
    from sessrec.service.working import work

    return work(folder, process_id)


if __name__ == "__main__":
    # Every file is closed by then, and taking the modules apart would cost as much as a hook.
    os._exit(main(*sys.argv[1:]))
