"""Record mode: with EXOMEMORY_RECORD set to a folder, each exchange with the API is saved there as a file."""

import json
from pathlib import Path

import httpx2

from exomemory.judge.model.failures import without_credentials
from exomemory.text.normalise import digest
from exomemory.text.secrets import mask

_LIVE_HOSTS = (".anthropic.com", ".amazonaws.com", ".googleapis.com", ".azure.com")


class Recorder:
    """An HTTP response hook. It saves no header, so never a credential."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, response: httpx2.Response) -> None:
        request = response.request
        response.read()
        text = without_credentials(response.text, request)
        live = request.url.host.endswith(_LIVE_HOSTS)
        exchange = {
            "origin": "live API" if live else "model-written, recorded from a stand-in",
            "request": {"method": request.method, "path": request.url.path, "body": _parsed(request.content.decode())},
            "response": {
                "status": response.status_code,
                "body": _parsed(text if response.is_success else mask(text).text),
            },
        }
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = f"{len(list(self._folder.glob('*.json'))) + 1:03}-{digest(request.content, size=3)}.json"
        (self._folder / name).write_text(json.dumps(exchange, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text
