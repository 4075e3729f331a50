"""The `exomemory` command."""

import sys


def main() -> None:
    try:
        # A hook has no time for click, and must never exit with click's 2, which would block the user's prompt.
        if sys.argv[1:2] == ["hook"] and "--help" not in sys.argv:
            from exomemory import hooks

            hooks.main(sys.argv[2:])
        else:
            from exomemory import cli

            sys.exit(cli.main(sys.argv[1:]))
    except KeyboardInterrupt:
        print("\nexomemory: interrupted", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
