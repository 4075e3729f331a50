"""The part of a conversation's text that may leave its transcript: short, and with its secrets masked."""

import re

from exomemory.text.normalise import clean
from exomemory.text.secrets import mask
from exomemory.text.secrets.values import MASK_START, Grade, grade, is_reference
from exomemory.transcripts.words import GAP, without_fenced

# How much is masked beyond what is kept of a text, so that no cut parts a secret from the start that gives it away.
_MARGIN_CHARS, _KEY_MARGIN_CHARS = 200, 8000
_LONG_WORD = r"[!-~]{60}"  # a line of a private key has 64 characters

_ANSWER_MASK = f"{MASK_START}password]"
_QUESTION_CHARS = 400  # Claude asks at the end of what it says
# The secret itself, and not "the password reset" or "the token count".
_SECRET_NAME = (
    r"(?i)(?:\b|_)(?:pass(?:word|wd|phrase|code)|secret|token|credential|pin|otp"
    r"|(?:api|access|private|secret|licen[sc]e|signing|encryption)[ _-]?key|(?:2fa|verification|one-time) code)s?\b"
    r"(?! (?!(?:for|to|of|on|in|and|or|so|is|was|do|does|did|should|shall|can|that|which|you|i|here|now|please|again"
    r"|before|first|when|if|from|with|as|too|value|the|it|we|used)\b)[a-z])"
    r"|(?:パスワード|パスフレーズ|パスコード|暗証番号|合言葉|トークン|シークレット|秘密鍵"
    r"|認証(?:情報|コード)|(?:API|アクセス) ?キー)(?![のァ-ヶ一-龥])"
)
_REQUEST = (
    r"(?i)[?？:：]\W*$|\b(?:needs?|requires?|please|give me|tell me|let me know|send|share|provide|paste|enter|type)\b"
    r"|教え|入力して|貼っ|共有|必要|ください|いただ|もらえ|何"
)
_REQUEST_FOR_IT = r"(?i)\b(?:what(?: is|['’]s)|give me|tell me|send|share|provide|paste|enter|type) it\b|^(?:教え|入力)"
_FILLERS = ("sure", "okay", "here", "thanks", "sorry", "yeah", "done", "nope", "never", "wait", "skip")
_SHORT_ANSWER_WORDS = 6  # a passphrase, with "it is" before it
_VALUE = r"[!-~]*[0-9A-Za-z][!-~]*"
# A word that is handed over: quoted, alone on its line, or after "it's" and the like at the end of a clause.
_HANDED_OVER = (
    r"(?im)(?:^|\b(?:it['’]?s|is|use|try) |[,:=：は、] ?)([!-~]{3,}?[^\s,])"
    r"(?=[.,;]?(?:$|です|だよ|で|。)|[.,;] | and | but )"
    r"""|["“「`]([^"”」`\n]{4,80})["”」`]"""
)


def excerpt(text: str, head: int, tail: int) -> str:
    """The first `head` and last `tail` characters of `text`, without secrets or blocks of code."""
    if not (text := without_fenced(clean(text))):
        return ""
    text = _ends(text, head + _KEY_MARGIN_CHARS, tail + _KEY_MARGIN_CHARS)
    left_out = text[head : max(len(text) - tail, 0)]
    beside_cuts = f"{left_out[:_MARGIN_CHARS]}\n{left_out[-_MARGIN_CHARS:]}"
    margin = _KEY_MARGIN_CHARS if re.search(_LONG_WORD, beside_cuts) else _MARGIN_CHARS
    with_margins = _ends(text, head + margin if head else 0, tail + margin if tail else 0)
    return _ends(mask(with_margins).text, head, tail)


def _ends(text: str, head: int, tail: int) -> str:
    return text if len(text) <= head + tail else f"{text[:head]}\n{GAP}\n{text[len(text) - tail :]}".strip()


def asked_secrets(question: str, answer: str) -> set[str]:
    """What may be a secret in `answer`, if Claude's `question` asks for one.

    Nothing in "marmalade" shows that it is a password, so `mask` cannot find it. Only the question does.
    """
    if not _asks_for_secret(question[-_QUESTION_CHARS:]):
        return set()
    answer = answer[: _QUESTION_CHARS * 2]
    values = (each.strip("\"'`.,;()") for each in re.findall(_VALUE, answer))
    found = {each for each in values if each.isdigit() or (grade(each) > Grade.WORD and not is_reference(each))}
    first = re.split(r"[\n。]|[.!] ", answer)[0].strip()
    if not found and len(first.split()) <= _SHORT_ANSWER_WORDS and len(first) <= (60 if first.isascii() else 15):
        found.add(first)
    found.update(each[1] or each[2] for each in re.finditer(_HANDED_OVER, answer))
    return {each for each in found if each[3:] and GAP not in each and each.lower() not in _FILLERS}


def _asks_for_secret(prose: str) -> bool:
    if not re.search(_SECRET_NAME, prose):
        return False
    return any(
        re.search(_REQUEST_FOR_IT, sentence) or (re.search(_SECRET_NAME, sentence) and re.search(_REQUEST, sentence))
        for sentence in re.split(r"(?<=[.?!]) |(?<=[。？\n])", prose)
    )


def without(secrets: set[str], text: str) -> str:
    """`text` with each of these `asked_secrets` masked. Claude, or the user, may repeat one later."""
    for secret in sorted(secrets, key=len, reverse=True):
        if secret in text:
            text = re.sub(rf"(?<![A-Za-z0-9])(?<!masked:){re.escape(secret)}(?![A-Za-z0-9])", _ANSWER_MASK, text)
    return text
