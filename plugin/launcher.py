"""What Claude Code starts: `launcher.py hook NAME`, `launcher.py mcp`, and in the background `launcher.py install`.

This folder uses the standard library alone, and runs on Python 3.6, so that it can find a newer one or say that there
is none. Python compiles this file at every start, so whatever a ready hook does not need is in the other modules.
"""

import os
import sys

import places


def hook(name: str) -> None:
    if name == "consent":
        import consent

        consent.main()
        return
    python = places.interpreter()
    if not python or python != os.environ.get("EXOMEMORY_STARTED_BY"):
        import hook_handover

        hook_handover.hook(name, python)
        return
    try:
        from exomemory import hooks
    except (ImportError, SyntaxError) as error:
        import hook_handover

        hook_handover.broken(name, python, str(error))
        return
    if name == "user-prompt" and os.path.isdir(places.UNBRIEFED):
        import hook_handover

        name = hook_handover.catch_up()
    if name == "session-start":
        import extras

        if extras.missing():
            import install

            install.ensure()
    hooks.main([name])
    hooks.leave()


def main(args: "list[str]") -> None:
    if args == ["mcp"]:
        import mcp_proxy

        mcp_proxy.serve()
    elif args == ["install"]:
        import install

        install.run()
    else:
        try:
            hook(args[-1])
        except Exception as error:  # noqa: BLE001 - whatever went wrong, the user's prompt must go through
            print(f"exomemory's launcher failed: {error!r}", file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
