"""The Anthropic API: one request, its retries, and every way it can fail as a JudgeError."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import anthropic
import httpx2
import tenacity

from exomemory.config import Config
from exomemory.judge import replies
from exomemory.judge.model.budget import price
from exomemory.judge.model.recording import Recorder
from exomemory.judge.protocol import JudgeError, Verdict
from exomemory.judge.questions import Shape, Task
from exomemory.judge.requests import Request
from exomemory.memory import JudgedBy
from exomemory.text.normalise import clip
from exomemory.text.secrets import mask

T = TypeVar("T")

TRIES = 3
_LONGEST_WAIT = 60.0  # seconds; if the API asks for more, the rules answer instead
_SPEND_CAPS = (
    anthropic.EnforcedSpendLimitReachedError,
    anthropic.ContractSpendLimitReachedError,
    anthropic.LinkedOrganizationSpendLimitReachedError,
)
_PASSING = (anthropic.APIConnectionError, anthropic.InternalServerError, anthropic.RateLimitError)
# A proxy or a wrong base URL can answer 200 with anything at all, and the SDK passes that on unchecked.
_FAILURES = (anthropic.AnthropicError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, AttributeError)
_STOPS = {"max_tokens": ("cut_off", "the reply was cut off"), "refusal": ("refusal", "the model refused to answer")}


class Result(NamedTuple):
    """What came of one request. A reply that cannot be used is still paid for."""

    verdicts: dict[str, Verdict[Any]]
    failure: JudgeError | None
    usd: float = 0.0
    calls: int = 0


def worth_retrying(error: BaseException) -> bool:
    return isinstance(error, _PASSING) and not isinstance(error, _SPEND_CAPS)


def sleep(seconds: float) -> None:
    """Every wait for the API, so that tests can switch waiting off."""
    time.sleep(seconds)


class Api:
    def __init__(self, config: Config, key: str, *, timeout: float, deadline: float = float("inf")) -> None:
        """`timeout` is for each try; `deadline`, on the monotonic clock, for all of them."""
        self._config, self._key, self._timeout, self._deadline = config, key, timeout, deadline
        folder = os.environ.get("EXOMEMORY_RECORD")
        try:
            http = anthropic.DefaultHttpxClient(
                event_hooks={"response": [Recorder(Path(folder), key)] if folder else []}
            )
            self.client = anthropic.Anthropic(api_key=key, max_retries=0, timeout=timeout, http_client=http)
        except (*_FAILURES, ImportError) as cause:  # ImportError: a SOCKS proxy that httpx2 has no support for
            raise JudgeError("api_error", f"the API client cannot start: {_brief(cause)}", fatal=True) from cause

    def params(self, request: Request) -> dict[str, Any]:
        schema = anthropic.transform_schema(replies.schema(request.task))
        return {
            "model": self._config.model,
            "max_tokens": request.max_tokens,
            "system": request.prompt.text,
            "messages": [{"role": "user", "content": request.data}],
            "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": schema}},
        }

    def ask(self, request: Request) -> Result:
        tries = 0

        def create() -> object:
            nonlocal tries
            tries += 1
            timeout = max(min(self._timeout, self._deadline - time.monotonic()), 0.1)
            return self.client.messages.create(**self.params(request), timeout=timeout)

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
        except _FAILURES as cause:
            failure = _explain(cause)
            failure.message = failure.message.replace(self._key, "[masked:api-key]")  # a proxy may echo it
            raise failure from cause

    def _out_of_time(self, state: tenacity.RetryCallState) -> bool:
        return state.upcoming_sleep > min(_LONGEST_WAIT, self._deadline - time.monotonic() - 0.5)

    def read(self, message: Any, task: Task[Any, Any], shape: Shape, *, batch: bool = False) -> Result:
        try:
            usd = price(self._config, message.usage.input_tokens, message.usage.output_tokens, batch=batch)
            text = "".join(block.text for block in message.content if block.type == "text")
        except (AttributeError, TypeError):
            return Result({}, JudgeError("invalid_reply", "the reply is not a message from the API"))
        if message.stop_reason != "end_turn":
            stop = _STOPS.get(message.stop_reason, ("cut_off", f"the reply stopped early ({message.stop_reason})"))
            return Result({}, JudgeError(*stop), usd)
        try:
            verdicts = {
                key: Verdict(JudgedBy.CLAUDE, each) for key, each in replies.verdicts(task, text, shape).items()
            }
        except JudgeError as failure:
            return Result({}, failure, usd)
        missing = len(shape) - len(verdicts)
        partial = JudgeError("invalid_reply", f"the reply has no clear answer for {missing} of {len(shape)} questions")
        return Result(verdicts, partial if missing else None, usd)


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    asked = error.response.headers.get("retry-after", "") if isinstance(error, anthropic.APIStatusError) else ""
    if asked.replace(".", "", 1).isdecimal():
        return float(asked)
    return (tenacity.wait_exponential(multiplier=0.4) + tenacity.wait_random(0, 0.2))(state)


def _explain(error: Exception) -> JudgeError:
    if isinstance(error, anthropic.APITimeoutError):
        return JudgeError("timeout", "the API timed out", fatal=True)
    if isinstance(error, anthropic.APIConnectionError):
        return JudgeError("connection_failed", "the connection to the API failed", fatal=True)
    if not isinstance(error, anthropic.APIStatusError):
        return JudgeError("api_error", f"the API's reply could not be read ({type(error).__name__})")
    status = error.status_code
    body = error.body.get("error") if isinstance(error.body, dict) else None
    said = f"the API answered {status}" + (f": {_brief(body.get('message'))}" if isinstance(body, dict) else "")
    if isinstance(error, _SPEND_CAPS) or status == 402:
        return JudgeError("spend_limit", f"the account's spend limit is reached ({said})", fatal=True)
    if status in (401, 403):
        return JudgeError("bad_api_key", f"{said}; check ANTHROPIC_API_KEY", fatal=True)
    # A 400 or a 413 may be about this one request.
    return JudgeError("rate_limited" if status == 429 else "api_error", said, fatal=status not in (400, 413))


def _brief(said: object) -> str:
    return clip(mask(str(said)).text, 200)
