"""The mod's child: `python -m exomemory.background attended|headless`. It lives as long as the conversation.

Without consent it ends at once, and the mod starts it again after each turn, so that it must start light.
"""

import os
import sys
from pathlib import Path

from exomemory import config
from exomemory.background import consent
from exomemory.store.state.background import NAME


def main(args: list[str]) -> None:
    home, folder = config.default_home().absolute(), Path(os.environ.get("CLAUDE_PROJECT_DIR") or ".").absolute()
    try:
        if consent.at_start(home, os.environ.get("CLAUDE_CODE_SESSION_ID", ""), attended=args == ["attended"]):
            from exomemory.background.worker import serve

            serve(home, folder, sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:  # noqa: BLE001 - nobody sees this process's traceback
        from exomemory.delivery import faults

        faults.record(NAME, error)
    os._exit(0)  # other threads may be waiting for replies that will never come; a commit survives being cut off


if __name__ == "__main__":
    main(sys.argv[1:])
