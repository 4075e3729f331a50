"""The Messages API, through any transport: one request, its retries, and what came of it.

Every failure becomes a JudgeError, whose message holds no credential.
"""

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
from exomemory.judge.model.budget import price
from exomemory.judge.model.judge import Result
from exomemory.judge.model.transports.base import Release, Transport
from exomemory.judge.protocol import JudgeError, Shape, Task
from exomemory.judge.requests import Request
from exomemory.reasons import because
from exomemory.text.normalise import clip, digest
from exomemory.text.secrets import mask

# A proxy or a wrong base URL can answer 200 with anything at all, and the SDK passes that on unchecked.
_EXPECTED = (anthropic.AnthropicError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, AttributeError)
_SPEND_CAPS = (
    anthropic.EnforcedSpendLimitReachedError,
    anthropic.ContractSpendLimitReachedError,
    anthropic.LinkedOrganizationSpendLimitReachedError,
)
# Any other header may hold a credential: a gateway names its own.
_PLAIN_HEADERS = ("host", "accept", "connection", "content-", "user-agent", "x-stainless-", "anthropic-version")
_SHORTEST_CREDENTIAL = 6  # a shorter value, such as "true", would be masked inside ordinary words

T = TypeVar("T")

TRIES = 3
_LONGEST_WAIT = 60.0  # seconds; if the API asks for more, the rules answer instead
_STOPS = {"max_tokens": ("cut_off", because("reply_cut_off")), "refusal": ("refusal", because("model_refused"))}
_EFFORT_SINCE, _OPUS_EFFORT_SINCE = (4, 6), (4, 5)
_NAMED_BY = {"effort": r"effort|output_config(?!\.format)", "format": r"output_config|output.format|structured.output"}
_LIVE_HOSTS = (".anthropic.com", ".amazonaws.com", ".googleapis.com", ".azure.com")


def worth_retrying(error: BaseException) -> bool:
    """As the SDK decides it, except that a spend limit is never tried again."""
    if not isinstance(error, anthropic.APIStatusError) or isinstance(error, _SPEND_CAPS):
        return isinstance(error, anthropic.APIConnectionError)
    advice = error.response.headers.get("x-should-retry")
    if advice in ("true", "false"):
        return bool(advice == "true")
    return error.status_code in (408, 409, 429) or error.status_code >= 500  # each cloud has its own error classes


def _explain(error: Exception, credential: str) -> JudgeError:
    if isinstance(error, anthropic.APITimeoutError):
        return JudgeError("timeout", because("timed_out"), fatal=True)
    if isinstance(error, anthropic.APIConnectionError):
        return JudgeError("connection_failed", because("connection_failed"), fatal=True)
    if not isinstance(error, anthropic.APIStatusError):
        return JudgeError("api_error", because("reply_unreadable", error=type(error).__name__))
    status, words = error.status_code, _without_credentials(_complaint(error), error.request)
    said = because("api_answered", status=status)
    if words:
        said = because("api_complained", status=status, words=_brief(words))
    if isinstance(error, _SPEND_CAPS) or status == 402:
        return JudgeError("spend_limit", because("spend_limit", answer=said), fatal=True)
    if status in (401, 403):
        return JudgeError("bad_api_key", because("check_credential", failure=said, credential=credential), fatal=True)
    # A 400 or a 413 may be about this one request.
    return JudgeError("rate_limited" if status == 429 else "api_error", said, fatal=status not in (400, 413))


def _not_signed_in(error: Exception, credential: str) -> JudgeError:
    """Without the error's own words, which may quote a credential that no request has yet shown."""
    failure = because("sign_in_failed", error=type(error).__name__)
    return JudgeError("bad_api_key", because("check_credential", failure=failure, credential=credential), fatal=True)


def _complaint(error: anthropic.APIStatusError) -> str:
    """The provider's own words. Vertex may wrap the error in a list, and Bedrock gives the message alone."""
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    inner = body.get("error", body) if isinstance(body, dict) else None
    return str((inner.get("message") or inner.get("Message") if isinstance(inner, dict) else inner) or "")


def _without_credentials(text: str, request: httpx2.Request) -> str:
    """A server may echo what it was sent. Only the request knows the tokens that were fetched or signed for it."""
    sent = [value for name, value in request.headers.items() if not name.startswith(_PLAIN_HEADERS)]
    parts = [part for value in sent for part in (value.split(" ")[-1], *re.findall(r"Credential=([^/]+)", value))]
    for secret in sorted({*sent, *parts}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_CREDENTIAL:
            text = text.replace(secret, "[masked:api-key]")
    return text


def _brief(said: object) -> str:
    return clip(mask(str(said)).text, 200)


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
            raise _not_signed_in(cause, transport.credential) from cause
        except (*_EXPECTED, ImportError) as cause:  # ImportError: a SOCKS proxy that httpx2 has no support for
            message = because("client_cannot_start", error=_brief(cause))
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

    def call(self, action: Callable[[], T], retry_if: Callable[[BaseException], bool] = worth_retrying) -> T:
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
            raise _not_signed_in(cause, self._transport.credential) from cause
        except _EXPECTED as cause:
            raise _explain(cause, self._transport.credential) from cause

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
        said = _complaint(error).lower()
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
        text = _without_credentials(response.text, request)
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
