import sys


def main() -> None:
    # Before Typer loads: a hook must be quick, and must exit 0 even when it is called wrongly.
    if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
        from sessrec.cli.hook import forward

        forward(sys.argv[2:])
        return
    from sessrec.cli.app import app

    app(prog_name="sessrec")


if __name__ == "__main__":
    main()
