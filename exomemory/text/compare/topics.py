"""Common words of software work that name one topic. A reworded note may share a topic and no word."""

from functools import cache

from exomemory.text.compare.words import is_ideographic, parts

# Model-written. Loose on purpose: a shared topic only brings two notes before a judge.
_ROWS = """
    answer reply response respond 回答 返答 返信 返事 応答; short brief concise terse verbose 簡潔 短 手短 冗長;
    explain explanation describe 説明 解説; summary summarize summarise recap 要約 概要 サマリ;
    ask request permission confirm consent approve approval 確認 承認 許可 指示 依頼 勝手;
    language english japanese 言語 英語 日本語; comment docstring コメント 注釈; name naming 命名 名前 名称;
    doc documentation readme manual wiki ドキュメント 文書 資料 手順書; indent tab space インデント タブ スペース 字下;
    format formatter lint linter フォーマッタ フォーマット リンタ 整形; type typing annotation 型 アノテーション;
    test spec suite テスト 試験; mock stub fake モック スタブ; bug defect regression バグ 不具合;
    error failure exception crash エラー 失敗 例外; fix resolve repair 修正 解消 解決; outage incident downtime 障害;
    alert notification notify alarm アラート 通知 警告; log logging ログ; monitor metric dashboard 監視 メトリクス;
    deploy deployment release ship rollout デプロイ リリース 公開 配布; build compile bundle ビルド コンパイル;
    ci pipeline workflow runner パイプライン ワークフロー; production prod 本番; staging ステージング 検証;
    commit コミット; branch trunk ブランチ; merge squash rebase マージ リベース; review reviewer pr レビュー プルリク;
    repo repository monorepo リポジトリ; dependency package library install 依存 パッケージ ライブラリ インストール;
    version upgrade runtime interpreter バージョン ランタイム; config configuration setting 設定 構成;
    database db postgres postgresql mysql sqlite データベース; schema migration スキーマ マイグレーション;
    cache ttl キャッシュ; queue job worker batch cron キュー ジョブ ワーカー バッチ; backup snapshot バックアップ;
    store storage save persist 保存 格納 ストレージ; retain retention expire expiry 保持 保管 期限;
    delete remove purge erase 削除 消去 破棄; limit maximum max cap quota 上限 最大 制限; timeout タイムアウト;
    retry backoff attempt リトライ 再試行 再送; slow fast latency performance 性能 遅延 速度 高速;
    auth authentication login signin sso 認証 ログイン; session token cookie セッション トークン;
    secret password credential 秘密 機密 パスワード シークレット; admin administrator role 管理者 権限;
    user customer account ユーザ 利用者 顧客 アカウント; payment billing invoice charge 決済 請求 課金 支払;
    price cost fee budget 料金 価格 費用 予算; email mail メール; image picture photo 画像 写真;
    upload attachment アップロード 添付; folder directory path フォルダ ディレクトリ パス; search index 検索 索引;
    server host machine instance サーバ ホスト インスタンス; port listen ポート; endpoint url api エンドポイント;
    frontend ui screen フロント フロントエンド 画面; container docker コンテナ; region リージョン;
    timezone utc jst timestamp タイムゾーン 時刻 日時; meeting standup ミーティング 会議 定例 朝会;
    owner maintainer responsible 担当 責任者; deadline due 締切 納期 期日; ticket issue tracker チケット 課題;
    monday tuesday wednesday thursday friday saturday sunday weekend 月曜 火曜 水曜 木曜 金曜 土曜 日曜 週末
"""
_LONGEST_KANJI_WORD = 3


def topics(run: str) -> list[str]:
    """The topics of a run of letters. Kanji words are looked for inside it, since nothing marks where they end."""
    if is_ideographic(run):
        sizes = range(2, _LONGEST_KANJI_WORD + 1)
        found = [run, *(run[at : at + size] for size in sizes for at in range(len(run) - size + 1))]
    else:
        found = list(parts(run))
    known = _topic_of()
    return [known[word] for word in found if word in known]


@cache
def _topic_of() -> dict[str, str]:
    rows = (row.split() for row in _ROWS.split(";"))
    return {"".join(parts(word)): f"<{row[0]}>" for row in rows for word in row}
