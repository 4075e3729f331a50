"""The `exomemory` command."""

import gc
import sys


def main() -> None:
    try:
        # A hook has no time for click, and must never exit with click's 2, which would block the user's prompt.
        if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
            from exomemory import hooks

            hooks.main(sys.argv[2:])
            hooks.leave()
        else:
            from exomemory.cli import main as command

            gc.set_threshold(100_000)  # at the default, a bulk run spends a tenth of its time looking for cycles
            sys.exit(command(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nexomemory: interrupted", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
