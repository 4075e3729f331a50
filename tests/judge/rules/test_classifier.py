import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from exomemory.judge.rules.classifier import HEAD_CHARS, KINDS, STEPS, TAIL_CHARS, WEIGHTS, classify, classify_with
from exomemory.limits import NOTE_CHARS
from exomemory.memory import DEFAULT_IMPORTANCE, Kind
from exomemory.text.normalise import repeat_key
from tests.support import ROOT, shared_data

EVERYDAY = {
    Kind.PREFERENCE: [
        "Always run the linter before you push.",
        "Never use em dashes in the docs",
        "I prefer short answers.",
        "Use pnpm, not npm.",
        "Don't touch the vendor folder without asking.",
        "The user likes tabs.",
        "コミットの前に必ずテストを実行すること",
        "返答は日本語でお願いします",
        "絵文字は使わないでください",
        "インデントはタブが好き",
    ],
    Kind.KNOWLEDGE: [
        "The largest allowed video is 25 MB.",
        "The staging server runs on port 8443",
        "Sessions expire after 30 minutes.",
        "Signed URLs are valid for 1 hour",
        "The build needs Node 22.",
        "`make clean` doesn't remove the cache directory",
        "アップロードの上限は25MB",
        "ステージングのポートは 8443 です",
        "設定ファイルは config/app.toml にある",
        "セッションは30分で切れる",
    ],
    Kind.DECISION: [
        "We chose Redis because the data is short-lived.",
        "Decided to drop the XML export.",
        "We went with Svelte instead of Vue for the smaller bundle.",
        "運用が楽なので SQLite を採用した",
        "認証は Auth0 を使うことにした",
        "コストの面から Kafka の導入は見送る",
    ],
    Kind.EPISODE: [
        "Fixed the flaky upload test yesterday.",
        "Deployed v3.1 to production today",
        "2026-11-02: the importer crashed on an empty file",
        "Met with the design team and reviewed the mockups.",
        "昨日ログインのバグを修正した",
        "今日 v3.1 を本番にデプロイした",
        "docker compose up --detach --build --force-recreate --remove-orphans を実行した",
        "認証機能実装完了",
    ],
}


def training_texts():
    files = (ROOT / "training" / "notes").glob("*.tsv")
    lines = [line for path in files for line in path.read_text(encoding="utf-8").splitlines()]
    return {repeat_key(line.split("\t")[2]) for line in lines if line and not line.startswith("#")}


def weights(*scores):
    """A model that knows one word, `note`, and gives it these scores: one for each kind, then importance."""
    return {"note": bytes(round(score * STEPS) % 256 for score in scores).hex()}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in EVERYDAY.items() for text in texts])
def test_everyday_note_gets_its_kind(kind, text):
    assert classify(text)[0] is kind


@pytest.mark.parametrize(
    "text",
    [
        "昨天修复了登录页面的错误",
        "我們決定使用 PostgreSQL",
        "2026-03-01 部署完成，测试通过",
        "어제 로그인 버그를 수정했다",
        "2026-03-01 исправлена ошибка входа",
        "Der Server läuft auf Port 8080",
        "Siempre ejecuta las pruebas antes de subir cambios",
        "zxqv blorp",
        "🙂🙂",
        "12345",
        "...",
        "",
    ],
)
def test_note_that_the_model_cannot_read_is_knowledge(text):
    assert classify(text)[0] is Kind.KNOWLEDGE


def test_close_call_is_knowledge():
    assert classify_with(weights(0, -1, 0.1, 0, 0), "note")[0] is Kind.KNOWLEDGE


def test_episode_takes_more_evidence_than_a_lasting_kind():
    assert classify_with(weights(0, 0, 1, 0, 0), "note")[0] is Kind.DECISION
    assert classify_with(weights(1, 0, 0, 0, 0), "note")[0] is Kind.KNOWLEDGE
    assert classify_with(weights(2, 0, 0, 0, 0), "note")[0] is Kind.EPISODE


@pytest.mark.parametrize(
    "text",
    [
        "Never commit the API key or any other secret.",
        "Running reset.sh on production wipes the database and there is no backup.",
        "秘密鍵やパスワードは絶対にコミットしないこと",
        "本番でこのスクリプトを実行するとデータが消えて復元できない",
    ],
)
def test_data_loss_and_security_are_important(text):
    assert classify(text)[1] >= 7


@pytest.mark.parametrize("text", ["Fixed a typo in a comment.", "コメントの誤字を直した"])
def test_trivia_is_unimportant(text):
    assert classify(text)[1] <= 3


LONG_NOTES = [
    "Always check the layout on a narrow screen before you say that a page is done, because the sidebar must never "
    "cover the table. The user asked for this twice. Do not rely on the preview, which silently ignores the zoom "
    "setting; open the real page instead, and make sure that every column is readable. If it is not, stop and ask.",
    "画面を直したら、完了と報告する前に必ず狭い幅でも表示を確認すること。サイドバーが表に重なってはいけないため。"
    "プレビューは拡大率の設定を無視するので、実際のページを開いて全ての列が読めるかを確かめる必要がある。"
    "読めない場合は勝手に進めず、先にユーザーに相談する。以前、確認せずに進めて手戻りが発生したので、この方針にした。"
    "余白や色は既存の部品に合わせ、新しい値を増やさないこと。例外を作るときは理由を必ず書き残す。",
]


@pytest.mark.parametrize("text", LONG_NOTES, ids=["en", "ja"])
def test_length_alone_does_not_make_a_note_vital(text):
    assert classify(text)[1] <= 7


@pytest.mark.parametrize("text", LONG_NOTES, ids=["en", "ja"])
def test_stakes_count_in_a_long_note_too(text):
    assert classify(f"(data loss) {text}")[1] > classify(text)[1]


def test_note_with_no_features_has_the_default_importance():
    assert classify("")[1] == DEFAULT_IMPORTANCE


def test_width_and_letter_case_do_not_matter():
    assert classify("ＷＥ ＣＨＯＳＥ Ｒｅｄｉｓ ｆｏｒ ｓｐｅｅｄ") == classify("we chose redis for speed")


def test_only_the_ends_of_a_long_note_are_read():
    head, tail = "We chose Redis because it is fast. ".ljust(HEAD_CHARS), " " * TAIL_CHARS
    assert classify(head + "Fixed it yesterday. " * 4000 + tail) == classify(head)


@pytest.mark.parametrize("unit", ["a", "1", "`", "(", "a.", "あ", "。", "\n", "\ud800", "\x00", "ﷺ"])
def test_longest_note_of_one_repeated_unit_does_not_expire(unit):
    assert classify(unit * (NOTE_CHARS // len(unit)))[0] is not Kind.EPISODE


@given(st.text() | st.text("ab .;:(`1-'\nした。()修正"))
def test_any_text_gets_a_kind_and_an_importance_in_range(text):
    kind, importance = classify(text)
    assert kind in KINDS
    assert 1 <= importance <= 10


def test_weights_are_small_and_well_formed():
    assert Path(WEIGHTS).stat().st_size < 400_000
    lines = Path(WEIGHTS).read_text(encoding="utf-8").removesuffix("\n").split("\n")
    assert [line for line in lines if not re.fullmatch(r"[^\t]+\t[0-9a-f]{10}", line)] == []


def test_classifying_needs_only_the_standard_library():
    code = "from exomemory.judge.rules.classifier import classify; print(classify('Fixed the build yesterday')[0])"
    done = subprocess.run([sys.executable, "-S", "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout == "episode\n"


def test_no_evaluation_note_is_trained_on():
    lines = shared_data("kinds.jsonl").read_text(encoding="utf-8").splitlines()
    assert not training_texts() & {repeat_key(json.loads(line)["text"]) for line in lines}
