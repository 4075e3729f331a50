"""The model judge that asks through Claude Code's mod, on the user's own plan. It needs no SDK and no credential."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

from exomemory.config import Config, now
from exomemory.judge import replies
from exomemory.judge.model.budget import price
from exomemory.judge.model.judge import TIMEOUT, ModelJudge, Result
from exomemory.judge.model.transports.base import Release
from exomemory.judge.protocol import JudgeError, Limits, Q, Task
from exomemory.judge.requests import Request, pack
from exomemory.store.state.background import DailyUse, DayUse
from exomemory.store.state.ledger import Ledger

_KEPT_DAYS = 31
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_HAIKU_4_FACTOR = 10  # on the clouds `haiku` still means Haiku 4.5, which costs this many times the default prices
_STATUSES = {401: "bad_api_key", 403: "bad_api_key", 402: "spend_limit", 429: "rate_limited"}


class Mod(Protocol):
    applies_schemas: bool  # whether the last reply was held to its schema; Bedrock and Vertex drop it

    def complete(self, request: Mapping[str, Any]) -> Mapping[str, Any]:
        """The result of Claude Code's `$.model.complete`. Raises JudgeError if the request is not sent."""


class ModJudge(ModelJudge):
    def __init__(self, config: Config, ledger: Ledger, mod: Mod, limits: Limits, timeout: float = TIMEOUT) -> None:
        super().__init__(config, ledger, lambda line: None, limits)
        self._mod, self._timeout = mod, timeout

    def _ask(self, task: Task[Q, Any], questions: Sequence[Q]) -> Iterator[Result]:
        return self._ask_now(self._send, list(pack(task, questions)))

    def _send(self, request: Request) -> Result:
        try:
            reply = self._mod.complete(self._arguments(request))
        except JudgeError as failure:
            return Result({}, failure)
        usage = reply.get("usage") or {}
        sent, received = sum(usage.get(name) or 0 for name in _INPUT), usage.get("output_tokens") or 0
        usd = price(self._config, sent, received) * self._price_factor(reply.get("model") or "")
        if reply.get("isAnswered"):
            self._mod.applies_schemas = bool(reply.get("isSchemaApplied"))
            result = Result.of(reply["text"], request.task, request.shape, usd)
        else:
            result = Result({}, _failure(reply), usd)
        return result._replace(calls=1, tokens=sent + received)

    def _arguments(self, request: Request) -> dict[str, Any]:
        schema = _closed(replies.schema(request.task))
        return {
            # Claude Code knows what each provider calls Haiku.
            "model": "haiku" if self._config.model == Config().model else self._config.model,
            "system": request.prompt.text + ("" if self._mod.applies_schemas else replies.in_words(schema)),
            "prompt": request.data,
            "schema": schema,
            "effort": "low",
            "maxTokens": request.max_tokens,
            "timeoutMs": int(self._timeout * 1000),
        }

    def _price_factor(self, answered_by: str) -> int:
        is_older = self._config.model == Config().model and Release.of(answered_by) == ("haiku", (4, 5))
        return _HAIKU_4_FACTOR if is_older else 1

    def _record(self, task: Task[Any, Any], result: Result) -> None:
        if not result.calls:
            return
        day, table, is_pick = now().date().isoformat(), DailyUse(self._ledger), task.name == "pick"
        with self._ledger.transaction():
            added = (result.calls, result.tokens, result.calls * is_pick, result.tokens * is_pick)
            table.put({day: DayUse(*map(sum, zip(table.get(day) or DayUse(), added, strict=True)))})
            table.keep_newest(_KEPT_DAYS)


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """The API enforces a schema only if none of its objects allows other keys."""
    for part in (schema, *schema["$defs"].values()):
        if "properties" in part:
            part["additionalProperties"] = False
    return schema


def _failure(reply: Mapping[str, Any]) -> JudgeError:
    """Claude Code has made its own retries, so a failed call ends the run."""
    reason, status = reply.get("reason"), reply.get("status")
    if reason == "empty-reply":
        return JudgeError("invalid_reply", "the reply is invalid (empty)")
    if reason == "aborted":
        return JudgeError("timeout", "the model did not answer in time", fatal=True)
    if reason == "refused":
        return JudgeError("api_error", f"Claude Code would not send the request ({reply.get('error')})", fatal=True)
    said = f"the request failed with {status or 'no response'} ({reply.get('error')})"
    return JudgeError(_STATUSES.get(status or 0, "api_error"), said, fatal=True)
