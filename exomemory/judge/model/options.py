"""A request's parameters, with only those options that the model and its provider take."""

import re
from typing import Any

import anthropic

from exomemory.judge import replies
from exomemory.judge.model.failures import complaint
from exomemory.judge.model.transports.base import Release
from exomemory.judge.requests import Request

_EFFORT_SINCE, _OPUS_EFFORT_SINCE = (4, 6), (4, 5)
_NAMED_BY = {"effort": r"effort|output_config(?!\.format)", "format": r"output_config|output.format|structured.output"}


def takes_effort(model: str) -> bool:
    """A name that does not show the model, such as an ARN, gets none: leaving it out only costs some thinking."""
    family, version = Release.of(model)
    return version >= (_OPUS_EFFORT_SINCE if family == "opus" else _EFFORT_SINCE)


class Options:
    def __init__(self, model: str) -> None:
        self._model = model
        self._taken = {"format", "effort"} if takes_effort(model) else {"format"}

    def params(self, request: Request) -> dict[str, Any]:
        schema = anthropic.transform_schema(replies.schema(request.task))
        offered = {"effort": "low", "format": {"type": "json_schema", "schema": schema}}
        output = {name: value for name, value in offered.items() if name in self._taken}
        return {
            "model": self._model,
            "max_tokens": request.max_tokens,
            "system": request.prompt.text + ("" if "format" in output else replies.in_words(schema)),
            "messages": [{"role": "user", "content": request.data}],
            **({"output_config": output} if output else {}),
        }

    def drop_refused(self, params: dict[str, Any], error: anthropic.BadRequestError) -> bool:
        """Stop sending the option that `error` is about, if any. Clouds and gateways get them later than the API."""
        said = complaint(error).lower()
        refused = next((name for name in params.get("output_config", ()) if re.search(_NAMED_BY[name], said)), "")
        self._taken.discard(refused)
        return bool(refused)
