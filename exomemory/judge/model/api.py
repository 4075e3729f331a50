"""The Messages API, through any transport: one request, its retries, and what came of it."""

import json
import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import anthropic
import httpx2
import tenacity

from exomemory.config import Config
from exomemory.judge import replies
from exomemory.judge.model import failures
from exomemory.judge.model.budget import price
from exomemory.judge.model.judge import Result
from exomemory.judge.model.transports.base import Release, Transport
from exomemory.judge.protocol import JudgeError, Shape, Task
from exomemory.judge.requests import Request
from exomemory.reasons import because
from exomemory.text.normalise import digest
from exomemory.text.secrets import mask

T = TypeVar("T")

TRIES = 3
_LONGEST_WAIT = 60.0  # seconds; if the API asks for more, the rules answer instead
_STOPS = {"max_tokens": ("cut_off", because("reply_cut_off")), "refusal": ("refusal", because("model_refused"))}
_EFFORT_SINCE, _OPUS_EFFORT_SINCE = (4, 6), (4, 5)
_NAMED_BY = {"effort": r"effort|output_config(?!\.format)", "format": r"output_config|output.format|structured.output"}
_LIVE_HOSTS = (".anthropic.com", ".amazonaws.com", ".googleapis.com", ".azure.com")


def sleep(seconds: float) -> None:
    """Every wait for the API, so that tests can switch waiting off."""
    time.sleep(seconds)


class Api:
    def __init__(self, config: Config, transport: Transport, *, timeout: float, deadline: float = float("inf")) -> None:
        """`timeout` is for each try; `deadline`, on the monotonic clock, for all of them."""
        self._config, self._transport, self._timeout, self._deadline = config, transport, timeout, deadline
        folder = os.environ.get("EXOMEMORY_RECORD")
        try:
            http = anthropic.DefaultHttpxClient(
                event_hooks={"response": [Recorder(Path(folder))] if folder else []},
                follow_redirects=transport.batches,  # only a batch's results have reason to be elsewhere
            )
            headers = {name: anthropic.omit if value is None else value for name, value in transport.headers.items()}
            common = {"max_retries": 0, "timeout": timeout, "http_client": http, "default_headers": headers}
            self.client, model, self._extra_body = transport.connect(config.model, common)
            if None in transport.headers.values():  # leaving out another's Authorization would leave out its own too
                self.client = self.client.copy(default_headers=self.client.auth_headers)
        except transport.sign_in_errors() as cause:
            raise failures.not_signed_in(cause, transport.credential) from cause
        except (*failures.EXPECTED, ImportError) as cause:  # ImportError: a SOCKS proxy that httpx2 has no support for
            message = because("client_cannot_start", error=failures.brief(cause))
            raise JudgeError("api_error", message, fatal=True) from cause
        self.options = Options(model)

    def ask(self, request: Request) -> Result:
        tries = 0

        def create() -> object:
            nonlocal tries
            tries += 1
            params = self.options.params(request)
            timeout = max(min(self._timeout, self._deadline - time.monotonic()), 0.1)
            try:
                return self.client.messages.create(**params, extra_body=self._extra_body, timeout=timeout)
            except anthropic.BadRequestError as error:
                if self.options.drop_refused(params, error):
                    return create()
                raise

        try:
            return self.read(self.call(create), request.task, request.shape)._replace(calls=tries)
        except JudgeError as failure:
            return Result({}, failure, calls=tries)

    def call(self, action: Callable[[], T], retry_if: Callable[[BaseException], bool] = failures.worth_retrying) -> T:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(retry_if),
            wait=_wait,
            stop=tenacity.stop_after_attempt(TRIES) | self._out_of_time,  # type: ignore[operator]
            sleep=lambda seconds: sleep(seconds),
            reraise=True,
        )
        try:
            return retrying(action)
        except self._transport.sign_in_errors() as cause:
            raise failures.not_signed_in(cause, self._transport.credential) from cause
        except failures.EXPECTED as cause:
            raise failures.explain(cause, self._transport.credential) from cause

    def _out_of_time(self, state: tenacity.RetryCallState) -> bool:
        return state.upcoming_sleep > min(_LONGEST_WAIT, self._deadline - time.monotonic() - 0.5)

    def read(self, message: Any, task: Task[Any, Any], shape: Shape, *, batch: bool = False) -> Result:
        try:
            usd = price(self._config, message.usage.input_tokens, message.usage.output_tokens, batch=batch)
            text = "".join(block.text for block in message.content if block.type == "text")
        except (AttributeError, TypeError):
            return Result({}, JudgeError("invalid_reply", because("reply_not_a_message")))
        if message.stop_reason != "end_turn":
            stop = _STOPS.get(message.stop_reason, ("cut_off", because("reply_stopped", stop=message.stop_reason)))
            return Result({}, JudgeError(*stop), usd)
        return Result.of(text, task, shape, usd)


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.response.headers.get("retry-after", "") if isinstance(error, anthropic.APIStatusError) else ""
    if asked.replace(".", "", 1).isdecimal():
        return float(asked)
    return (tenacity.wait_exponential(multiplier=0.4) + tenacity.wait_random(0, 0.2))(state)


def takes_effort(model: str) -> bool:
    """A name that does not show the model, such as an ARN, gets none: leaving it out only costs some thinking."""
    family, version = Release.of(model)
    return version >= (_OPUS_EFFORT_SINCE if family == "opus" else _EFFORT_SINCE)


class Options:
    """A request's parameters, with only those options that the model and its provider take."""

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
        said = failures.complaint(error).lower()
        refused = next((name for name in params.get("output_config", ()) if re.search(_NAMED_BY[name], said)), "")
        self._taken.discard(refused)
        return bool(refused)


class Recorder:
    """An HTTP response hook for EXOMEMORY_RECORD: it saves each exchange, with no header and so no credential."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __call__(self, response: httpx2.Response) -> None:
        request = response.request
        response.read()
        text = failures.without_credentials(response.text, request)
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
