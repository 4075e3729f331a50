"""What Claude Code starts: `launcher.py hook NAME`, `launcher.py mcp`, and from the mod `launcher.py judge MODE`.
The launcher itself starts `launcher.py install` in the background.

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

        name = hook_handover.hook_for_prompt()
    if name == "session-start":
        import extras

        if extras.missing():
            import install

            install.ensure()
    hooks.main([name, places.missing_tools() if name in ("session-start", "late-briefing") else ""])
    hooks.leave()


def judge(mode: str) -> None:
    """Become the mod's child. While an install is under way it waits, unless nobody could have agreed to it."""
    python = places.interpreter()
    if not python and (mode == "attended" or os.environ.get("EXOMEMORY_BACKGROUND_JUDGE") == "1"):
        import time

        import install

        parent, state = os.getppid(), install.ensure()
        while state.installing and not places.interpreter() and not install.has_failed() and os.getppid() == parent:
            time.sleep(0.5)
        python = places.interpreter()
    if not python:
        return  # the hooks tell the user why
    command = [python, "-E", "-P", "-m", "exomemory.background", mode]
    if os.name == "nt":  # where exec would start a second process, and the mod would see this one end
        import subprocess

        sys.exit(subprocess.call(command))
    os.execvp(python, command)


def main(args: "list[str]") -> None:
    if args == ["mcp"]:
        import mcp_proxy

        mcp_proxy.serve()
    elif args[:1] == ["judge"]:
        judge(args[-1])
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
