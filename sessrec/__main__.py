import gc
import sys


def main() -> None:
    # Before Typer loads: a hook must be quick, and must exit 0 even when it is called wrongly.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from sessrec.cli.hook import forward

        forward(sys.argv[2:])
        return
    # Imports and parsing make many objects and few cycles, so frequent collections find nothing.
    gc.set_threshold(100_000)
    try:
        from sessrec.cli.app import run

        run()
    except KeyboardInterrupt:  # During the imports. Later on, Typer does the same.
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the collections at exit.


if __name__ == "__main__":
    main()
