"""What a query matches."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.changes import Change, Op
from exomemory.memory import JudgedBy, Kind
from exomemory.recall import matching
from tests.support import memory

NOTES = [
    "請求書の締め日は毎月25日",
    "鍵は四半期ごとに交換する",
    "发布前先清理缓存",
    "배포는 화요일에만 한다",
    "サーバーを再起動した",
    "新しいAPIを公開",
    "エラーログはプロキシに残る",
    "プログラムのメンバーです",
    "おやつはりんごにします",
    "Façade pattern",
    "Responses are cached",
    "We bought a licence for PostgreSQL",
    "Сервер перезапущен",
    "Do not use -> in 🙂 headings",
    "Written in Go",
    "The e-mail bug in Node.js was fixed in 3fa9c1e8877",
    "Step 8 needs the mailer's setup",
    "図の作り方",
]


@pytest.mark.parametrize(
    ("query", "word"),
    [
        ("請求", "請求書"),
        ("締め日はいつですか", "請求書"),
        ("鍵", "四半期"),
        ("缓存", "发布"),
        ("배포", "화요일"),
        ("배포를", "화요일"),
        ("ｻｰﾊﾞｰ", "再起動"),
        ("サーバ", "再起動"),
        ("データベースサーバー", "再起動"),
        ("ＡＰＩ", "公開"),
        ("api", "公開"),
        ("APIs", "公開"),
        ("ログ", "プロキシ"),
        ("りんごはどこですか", "おやつ"),
        ("facade", "pattern"),
        ("caching", "Responses"),
        ("buy", "licence"),
        ("postgres", "licence"),
        ("СЕРВЕР", "перезапущен"),
        ("NOT", "headings"),
        ("->", "headings"),
        ("🙂", "headings"),
        ("go", "Written"),
        ("email", "bug"),
        ("nodejs", "bug"),
        ("3fa9c1e", "bug"),
        ("set-up", "Step"),
        ("作り方は？", "図"),
        ("are", "Responses"),
        ("パターン", "Façade"),
        ("program", "メンバー"),
    ],
)
def test_a_query_finds_its_own_memory_and_no_other(shelf, query, word):
    shelf.add(*NOTES)
    assert shelf.texts(query) == [note for note in NOTES if word in note]


@pytest.mark.parametrize(
    "query", ["pottery kiln", "how do we use a kiln", "陶芸の窯はどこですか", "ユーザー", "カレーの作り方", "k8s", "*"]
)
def test_grammar_and_pieces_of_words_are_no_match(shelf, query):
    shelf.add(*NOTES)
    assert shelf.texts(query) == []


@pytest.mark.parametrize("query", ["user id", "parse_user_id", "ParseUserID", "parse-user-id"])
def test_an_identifier_is_found_however_it_is_spelled(shelf, query):
    shelf.add("parse_user_id", "parseUserId", "Cache warming")
    assert sorted(shelf.texts(query)) == ["parseUserId", "parse_user_id"]


@pytest.mark.parametrize(
    ("query", "first", "other"),
    [
        ("F#", "F# scripts", "F key"),
        ("C++", "C++ builds are slow", "C# builds"),
        ("1.2.10", "v1.2.10", "v1.10.2"),
        ("python 3.11", "Python 3.11.7 works", "Python 3.12"),
        ("C", "C is fine here", "C++ is fine here"),
    ],
)
def test_symbols_and_versions_tell_names_apart(shelf, query, first, other):
    shelf.add(first, other)
    assert shelf.texts(query)[0] == first


def test_any_query_is_plain_text(shelf):
    shelf.add(*NOTES, "A half open socket")
    assert shelf.texts('"half open') == ["A half open socket"]
    for query in ("a:b", "-x", "(", "NEAR(a b)", "^", "'", "%", "\\", "\x00", "2026-13-40", "999 years ago", "0月0日"):
        assert len(shelf.hits(query)) < 3

    @given(st.text(max_size=40) | st.text("aA1._'#+ ーサ鍵の배年月前", max_size=12))
    def ranks(query):
        assert all(0 < hit.score <= 1 for hit in shelf.hits(query))

    ranks()


def test_titles_tags_and_search_words_lead_to_a_memory(shelf):
    shelf.add(
        memory("Closes on the 25th", title="Billing", tags=("finance",), keywords=("請求",), cues=("send invoices",)),
        "Other",
    )
    for query in ("billing", "finance", "請求", "invoice"):
        assert shelf.texts(query) == ["Closes on the 25th"]


def test_a_changed_text_is_found_by_its_new_words_only(shelf):
    old, _ = shelf.add("The queue is RabbitMQ", "Other")
    assert shelf.texts("rabbitmq")
    assert not shelf.texts("kafka")
    change = Change.update(Op.UPDATE, old, "", JudgedBy.USER, text="The queue is Kafka", title="The queue")
    shelf.store.commit("edit", [change])
    assert (shelf.texts("rabbitmq"), shelf.texts("kafka")) == ([], ["The queue is Kafka"])


def test_a_rare_memory_is_found_beneath_500_newer_ones(shelf):
    wanted = "Migrations need the --lock-timeout flag"
    shelf.add(wanted, *(memory(f"Stand-up {n} ran over its timeout", kind=Kind.EPISODE) for n in range(500)))
    assert shelf.texts("migration lock timeout")[0] == wanted


@pytest.mark.parametrize("postings", [2000, 5])
def test_scope_and_filters_apply_before_the_limit(shelf, monkeypatch, postings):
    monkeypatch.setattr(matching, "_POSTINGS", postings)
    mine = memory("Our port, among a good many other words, is 4000", project="mine", kind=Kind.DECISION)
    shelf.add(mine, *(memory(f"dev port {n}", project="other") for n in range(150)))
    assert shelf.texts("dev port", projects=["mine"], limit=1) == [mine.text]
    assert shelf.texts("dev port", projects=None, limit=1, kind=Kind.DECISION) == [mine.text]
    assert len(shelf.texts("dev port", projects=None, limit=10**30)) == 151


@pytest.fixture
def diary(shelf):
    days = {"Deploy failed": (12, 9), "Deploy was fine": (12, 19), "デプロイを延期": (11, 3), "Hired Ana": (3, 2)}
    shelf.add(*(memory(text, kind=Kind.EPISODE, date=date(2026, *day)) for text, day in days.items()))
    shelf.add(memory("Backups run every week", date=None), memory("The audit is in March", date=date(2026, 1, 5)))
    return shelf


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("last week", ["Deploy failed"]),
        ("what happened last week?", ["Deploy failed"]),
        ("先週は何をした？", ["Deploy failed"]),
        ("先月", ["デプロイを延期"]),
        ("2026-12-19", ["Deploy was fine"]),
        ("in March", ["Hired Ana", "The audit is in March"]),
        ("deploy last week", ["Deploy failed", "Deploy was fine"]),
        ("yesterday's deploy", ["Deploy was fine", "Deploy failed"]),
        ("pottery last week", []),
        ("last year", []),
        ("since Wednesday", ["Deploy was fine"]),
        ("what changed since last week?", ["Deploy was fine", "Deploy failed"]),
        ("11月以降", ["Deploy was fine", "Deploy failed", "デプロイを延期"]),
        ("pottery recently", []),
    ],
)
def test_a_date_in_the_query_is_understood(diary, query, texts):
    assert diary.texts(query) == texts


@pytest.mark.parametrize(
    "query",
    [
        "recently",
        "What did we work on lately?",
        "where did we leave off",
        "最近",
        "最近何をしたっけ",
        "前回の続きをやろう",
    ],
)
def test_recently_lists_the_newest_however_old_they_are(diary, query):
    hits = diary.hits(query, limit=3, today=date(2027, 6, 1))
    assert [hit.memory.text for hit in hits] == ["Deploy was fine", "Deploy failed", "デプロイを延期"]
    assert not any(hit.weak or hit.clear for hit in hits)


def test_recently_raises_the_newer_matches_of_other_words(shelf):
    shelf.add(memory("Kafka lag", date=date(2026, 1, 5)), memory("Kafka lag grew", date=date(2026, 12, 18)), "Other")
    assert (shelf.texts("kafka")[0], shelf.texts("recent kafka")) == ("Kafka lag", ["Kafka lag grew", "Kafka lag"])


@pytest.mark.parametrize("lead", [{"summary": "On backups"}, {"cues": ("take a backup",)}, {"keywords": ("backup",)}])
def test_what_a_memory_is_about_counts_for_more_than_a_mention(shelf, lead):
    shelf.add(memory("Copies go to the second disk each night", **lead), "The printer is beside the backup drive")
    assert shelf.texts("backup")[0].startswith("Copies")


def test_a_long_note_among_one_liners_is_found_by_its_words(shelf):
    long = " ".join(f"Shelf {n} holds jam." for n in range(300)) + " The kiln is fired on Fridays."
    shelf.add(long, "The glaze is fired twice", *(f"Parcel {n} left" for n in range(300)))
    assert shelf.texts("kiln fired fridays")[0] == long
