"""Every way that a call can fail: whether to try again, and what to tell the user, with no credential in it."""

import re

import anthropic
import httpx2

from exomemory.judge.protocol import JudgeError
from exomemory.reasons import because
from exomemory.text.normalise import clip
from exomemory.text.secrets import mask

# A proxy or a wrong base URL can answer 200 with anything at all, and the SDK passes that on unchecked.
EXPECTED = (anthropic.AnthropicError, httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError, AttributeError)
_SPEND_CAPS = (
    anthropic.EnforcedSpendLimitReachedError,
    anthropic.ContractSpendLimitReachedError,
    anthropic.LinkedOrganizationSpendLimitReachedError,
)
# Any other header may hold a credential: a gateway names its own.
_PLAIN_HEADERS = ("host", "accept", "connection", "content-", "user-agent", "x-stainless-", "anthropic-version")
_SHORTEST_CREDENTIAL = 6  # a shorter value, such as "true", would be masked inside ordinary words


def worth_retrying(error: BaseException) -> bool:
    """As the SDK decides it, except that a spend limit is never tried again."""
    if not isinstance(error, anthropic.APIStatusError) or isinstance(error, _SPEND_CAPS):
        return isinstance(error, anthropic.APIConnectionError)
    advice = error.response.headers.get("x-should-retry")
    if advice in ("true", "false"):
        return bool(advice == "true")
    return error.status_code in (408, 409, 429) or error.status_code >= 500  # each cloud has its own error classes


def explain(error: Exception, credential: str) -> JudgeError:
    if isinstance(error, anthropic.APITimeoutError):
        return JudgeError("timeout", because("timed_out"), fatal=True)
    if isinstance(error, anthropic.APIConnectionError):
        return JudgeError("connection_failed", because("connection_failed"), fatal=True)
    if not isinstance(error, anthropic.APIStatusError):
        return JudgeError("api_error", because("reply_unreadable", error=type(error).__name__))
    status, words = error.status_code, without_credentials(complaint(error), error.request)
    said = because("api_answered", status=status)
    if words:
        said = because("api_complained", status=status, words=brief(words))
    if isinstance(error, _SPEND_CAPS) or status == 402:
        return JudgeError("spend_limit", because("spend_limit", answer=said), fatal=True)
    if status in (401, 403):
        return JudgeError("bad_api_key", because("check_credential", failure=said, credential=credential), fatal=True)
    # A 400 or a 413 may be about this one request.
    return JudgeError("rate_limited" if status == 429 else "api_error", said, fatal=status not in (400, 413))


def not_signed_in(error: Exception, credential: str) -> JudgeError:
    """Without the error's own words, which may quote a credential that no request has yet shown."""
    failure = because("sign_in_failed", error=type(error).__name__)
    return JudgeError("bad_api_key", because("check_credential", failure=failure, credential=credential), fatal=True)


def complaint(error: anthropic.APIStatusError) -> str:
    """The provider's own words. Vertex may wrap the error in a list, and Bedrock gives the message alone."""
    body = error.body[0] if isinstance(error.body, list) and error.body else error.body
    inner = body.get("error", body) if isinstance(body, dict) else None
    return str((inner.get("message") or inner.get("Message") if isinstance(inner, dict) else inner) or "")


def without_credentials(text: str, request: httpx2.Request) -> str:
    """A server may echo what it was sent. Only the request knows the tokens that were fetched or signed for it."""
    sent = [value for name, value in request.headers.items() if not name.startswith(_PLAIN_HEADERS)]
    parts = [part for value in sent for part in (value.split(" ")[-1], *re.findall(r"Credential=([^/]+)", value))]
    for secret in sorted({*sent, *parts}, key=len, reverse=True):
        if len(secret) >= _SHORTEST_CREDENTIAL:
            text = text.replace(secret, "[masked:api-key]")
    return text


def brief(said: object) -> str:
    return clip(mask(str(said)).text, 200)
