import random
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.text.secrets import mask


def fake(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


TOKENS = [
    ("github-token", "ghp_" + fake(36)),
    ("github-token", "ghp_" + "a1" * 18),
    ("github-token", "github_pat_" + fake(22) + "_" + fake(59)),
    ("anthropic-key", "sk-ant-" + "api03-" + fake(90)),
    ("openai-key", "sk-proj-" + fake(60)),
    ("openai-key", "sk-" + fake(48)),
    ("gitlab-token", "glpat-" + fake(20)),
    ("aws-key", "AKIA" + fake(16, string.ascii_uppercase + "234567")),
    ("google-key", "AIza" + fake(35)),
    ("slack-token", "xoxb-" + fake(12, string.digits) + "-" + fake(24)),
    ("stripe-key", "sk_live_" + fake(24)),
    ("npm-token", "npm_" + fake(36)),
    ("huggingface-token", "hf_" + fake(34)),
    ("jwt", "eyJ" + fake(20) + ".eyJ" + fake(40) + "." + fake(43)),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
PASSWORD = fake(9) + "7"


@pytest.mark.parametrize(
    "frame", ["Use {} for CI.", "トークンは{}です", "TOKEN='{}'", "https://{}@git.example/a", "a\\n{}"]
)
@pytest.mark.parametrize(("kind", "token"), TOKENS, ids=[kind for kind, _ in TOKENS])
def test_a_known_token_is_masked_and_the_words_around_it_stay(kind, token, frame):
    assert mask(frame.format(token)) == (frame.format(f"[masked:{kind}]"), (kind,))


@pytest.mark.parametrize("end", [f"\n{END}", "", "\nQQ=="])
@pytest.mark.parametrize("gap", ["\n", "\r\n", "\\n", " ", "\n  "])
def test_a_private_key_is_masked_even_without_its_last_line(gap, end):
    key = gap.join([BEGIN, fake(64), fake(63)]) + end
    assert mask(f"Key:\n{key}\n\nIt opens staging.").text == "Key:\n[masked:private-key]\n\nIt opens staging."


@pytest.mark.parametrize(
    "frame",
    [
        "postgres://app:{}@db.example/app",
        "接続先はredis://:{}@cache:6379です",
        "DB_PASSWORD={} make run",
        'password = "{}"',
        '{{"password": "{}", "user": "app"}}',
        "**Password:** {}",
        "The staging password is {}.",
        "Server=db;Pwd={};Database=app",
        "login --password {} --verbose",
        "パスワードは{}です",
        "パスワード：{}",
        "パスワードは「{}」。",
        "DBのパスワードを {} に変更した",
    ],
)
@pytest.mark.parametrize("password", [PASSWORD, "p@ss!" + fake(5), "hunter" + "2"])
def test_a_password_is_masked(frame, password):
    assert mask(frame.format(password)) == (frame.format("[masked:password]"), ("password",))


@pytest.mark.parametrize("frame", ["PGPASSWORD={}", "POSTGRES_PASSWORD: {}", "password: '{}'", "mysql://root:{}@db"])
def test_a_plain_word_is_masked_where_it_can_only_be_a_password(frame):
    assert mask(frame.format("marmalade")).text == frame.format("[masked:password]")


@pytest.mark.parametrize(
    ("frame", "kind"),
    [
        ("Authorization: Bearer {}", "bearer-token"),
        ("Authorization: Basic {}", "bearer-token"),
        ("AWS_SECRET_ACCESS_KEY={}", "secret"),
        ("https://api.example/v1?api_key={}&page=2", "secret"),
        ("clientSecret: '{}'", "secret"),
        ("APIキーは{}を使う", "secret"),
        ("https://hooks.slack.com/services/T0A/B0B/{}", "webhook"),
    ],
)
@pytest.mark.parametrize("value", [fake(40), fake(32, "0123456789abcdef")])
def test_a_value_that_is_named_as_a_secret_is_masked(frame, kind, value):
    assert mask(frame.format(value)) == (frame.format(f"[masked:{kind}]"), (kind,))


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the deploy token monthly",
        "Fixed in commit 3fa9c1e",
        "sha256: " + fake(64, "0123456789abcdef"),
        "Request 123e4567-e89b-42d3-a456-426614174000 failed",
        "Set GITHUB_TOKEN and DB_PASSWORD in CI",
        "password=$DB_PASSWORD token=${TOKEN} secret: ${{ secrets.DEPLOY }}",
        "postgres://app:${PASSWORD}@db/app or postgres://user:password@host or postgres://app:<password>@db",
        "http://localhost:8080/@me and ssh://git@host:22/a and https://registry.example:443/@scope/a",
        "password = os.environ['DB_PASSWORD']",
        "connect(password=db_password, token=settings.api_token)",
        "password: str",
        "Password: rotated every month",
        "The password is stored in the vault. The password is required.",
        "The password is 12 characters long",
        "api_key=YOUR_API_KEY, token: <token>, password: ********",
        "ghp_" + "x" * 36,
        "max_tokens=4096, token: cl100k_base, secret: tls-secret-2024",
        "Use Bearer authentication",
        "First pass: parsing",
        "task-management-dashboard-redesign-for-the-second-quarter",
        f"A key file starts with {BEGIN} and is never committed",
        "パスワードは1Passwordに保存する。パスワードはArgon2idでハッシュ化する",
        "パスワードは12文字以上、トークンは3600秒で失効する",
        "パスワードは環境変数DB_PASSWORDから読む",
        "主キーは" + fake(32, "0123456789abcdef"),
        "PWD=/srv/app",
    ],
)
def test_what_is_no_secret_is_left_alone(text):
    assert mask(text) == (text, ())


def test_a_mask_is_not_taken_for_the_name_of_another_secret():
    assert mask(f"[masked:github-token]は{fake(20)}の変更で漏れた").kinds == ()


PIECES = [
    "password",
    "token",
    "Bearer ",
    "=",
    ": ",
    "は",
    '"',
    " ",
    "\n",
    "://a:",
    "@h",
    "]",
    BEGIN,
    END,
    PASSWORD,
    fake(30),
]


@given(st.lists(st.sampled_from(PIECES + [token for _, token in TOKENS[:4]]), max_size=12).map("".join))
def test_masking_twice_changes_nothing(text):
    once = mask(text).text
    assert mask(once) == (once, ())
