"""The process that the launcher starts, detached: it drains the spool and exits.

python -m sessrec.worker DATA_FOLDER PROCESS_ID
"""

import gc
import sys


def main(folder: str, process_id: str) -> int:
    # Before the imports, which are most of its work: they make many objects and few cycles.
    gc.set_threshold(100_000)
    from sessrec.service.working import work

    status = work(folder, process_id)
    gc.freeze()  # Spares the collections at exit.
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
