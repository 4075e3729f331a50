"""Word lists for search: words that say nothing, words that say little, and forms that a stemmer cannot undo."""

_STOP = """
    a about also am an and any are as at be because been being both but by can cannot could did do does doing for from
    had has have having he her hers herself him himself his how i if in into is it its itself me might mine must my
    myself of on onto or our ours ourselves shall she should so some such than that the their theirs them themselves
    then there these they this those to too very was we were what when where whether which while who whom whose why
    will with would you your yours yourself
"""
# Indexed, since `Go`, `make` and `US` are also names, but never the only reason for a result of a longer query.
LIGHT_WORDS = """
    after again ago all already always another anything around back before between done down during each else even ever
    every everything few get give go got here just kind know let like likely make many may maybe mention more most much
    need never no nor not now off often once one only other out over own please really recently same say since
    something sort still take tell thing think through type under until up us use via want way well without yet
"""
# What people say to steer any conversation. Fine search words, but no reason to volunteer a memory.
CHAT_WORDS = """
    actually add agree ahead alright answer approach ask awesome bad best better big bit bye call carry change check
    code come continue cool correct create day decide decision describe different discuss easy end example explain feel
    file find fine finish first fix good great happen hello help hey hi hmm idea instead issue keep last later learn
    leave line little long look lot mean memory minute moment morning move new next nice nope note ok okay old open
    option part people perfect point possible problem proceed put question quick ready remember remind right run second
    see seem set short show simple small sorry sound start step stop stuff sure talk thank three time today tomorrow
    try two understand update wait week work write wrong yeah year yep yes yesterday
    一 上 下 中 今 今回 今日 以上 作 作成 作業 使 使用 例 修正 先 入 全部 内容 出 分 利用 前 助 動 問題 変 変更 大丈夫
    少 届 必要 思 意味 感 戻 承知 教 新 方 方法 明日 昨日 時 時間 最初 書 次 止 残 気 用 的 直 知 確認 終 続 考 良 行
    見 言 試 話 説明 追加 進 違 部分 願 了解 場合 実行 対応 始 待 後 日 人 他 何 簡単 お願 コード ファイル 決 出来 来事
    起 メモ 記憶 何時 再開
"""
# Words of all kinds of work. Two texts that share one are not thereby about the same thing.
EVERYDAY_WORDS = """
    access account action afternoon algorithm api app append application apply argument array article async attribute
    average await base bash block body book boolean bottom branch break bring bug build button buy calculate callback
    car case cause character chart choose city class clean clear close color colour column command comment commit
    common compare compile component config constant content context convert copy count country css current data date
    debug default delete design detail develop diff directory display doc document draft early edit element email empty
    entry error evening event exception exist expression fail failure false family fast feature field filter folder
    follow font food form format free friend full function game general generate graph group grow handle hard header
    helper high hold home hour house html image implement import important improve include indent index input insert
    inside install instance integer interface issue item java javascript job json key language large late left letter
    level library life limit link list load local log logic loop low main manage match merge message method middle mode
    model module money month music name night number object operator optimise optimize order output outside package
    page paragraph parameter parse pass path pattern person photo pick picture place plan play price print process
    program project property python read real reason recommend record reduce refactor release remove rename replace
    repo report repository request require resource response result return reverse review rewrite rule save school
    screen script search section sell send sentence server service setting share shell side site size slow sort source
    space special split state statement status store story string structure style suggest sum summarise summarize
    summary support switch syntax system table task team terminal test text title tool top total translate true turn
    typescript unit url user value variable version view warning water weather weekend whole window word world
    文字 字列 配列 引数 戻り 例外 計算 数値 番号 表現 差分 翻訳 要約 写真 画像 比較 分割 定義 構造 種類 基本 普通 最近
    最新 最後 最大 自分 世界 会社 仕事 家族 天気 料理 旅行 時点 場所 程度 可能 重要 提案 紹介 解説 整理 改善 調査 検討
    質問 回答 相談 連絡 コールバック モジュール オブジェクト ループ ライブラリ プログラム プログラミング サンプル
    テキスト タイトル グラフ ゲーム メートル レベル タイプ パターン イメージ アイデア ターミナル ソート フォント
    ドキュメント リファクタリング 値 名 名前 行 列 数 文 月 年 件 回 本 間 表 取 付 読 作 送 消 足 落 遅 速 多 長 大 小
    高 開 閉 持 置 返 呼 変 選 調 増 減 通 切 分 合 受 外 形 型 色 関数 変数 処理 設定 実装 削除 表示 画面 機能 一覧
    結果 原因 理由 情報 管理 開発 更新 保存 出力 入力 自動 生成 取得 変換 文章 失敗 成功 対象 状態 項目 手順 資料 仕様
    設計 環境 日本 本語 英語 検索 注意 予定 担当 テスト エラー データ ユーザー サーバー アプリ ページ ボタン クラス
    メソッド コメント コマンド メッセージ リスト ツール システム サービス チーム プロジェクト ログ バグ ファイル
    フォルダ チェック メール レビュー バージョン スクリプト サイズ
"""
_IRREGULAR = """
    ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build
    came:come caught:catch children:child chose:choose chosen:choose dealt:deal drank:drink drawn:draw drew:draw
    driven:drive drove:drive eaten:eat fallen:fall fed:feed feet:foot fell:fall felt:feel flew:fly flown:fly
    forgot:forget forgotten:forget fought:fight found:find froze:freeze frozen:freeze gave:give given:give goes:go
    gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang indices:index
    kept:keep knew:know known:know led:lead lost:lose made:make meant:mean men:man met:meet mice:mouse
    overridden:override overrode:override overwritten:overwrite overwrote:overwrite paid:pay ran:run rebuilt:rebuild
    rewritten:rewrite rewrote:rewrite rode:ride said:say sang:sing sat:sit saw:see seen:see sent:send shot:shoot
    shown:show slept:sleep sold:sell spent:spend spoke:speak spoken:speak stood:stand stuck:stick swam:swim taken:take
    taught:teach thought:think threw:throw thrown:throw told:tell took:take understood:understand went:go women:woman
    won:win wore:wear worn:wear written:write wrote:write
"""
_HIRAGANA_GRAMMAR = """
    ありがとう ございます ください について における によって として という でしょう ましょう いくつ いくら どちら
    どんな ません ました でした だった いる ある あり ない なる なっ する した して され せる れる られ れた てい でき
    です ます たい から まで より ので のに けど こと もの ため よう これ それ あれ この その あの どの どれ どこ どう
    いつ なぜ なに なん だれ っけ った って ここ そこ ちょっと もう また まだ そう はい いいえ じゃあ では とき たら
    ほしい いい やっ やろう しよう やり
"""

STOP_WORDS = frozenset(_STOP.split())
BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())
HIRAGANA_GRAMMAR = sorted(_HIRAGANA_GRAMMAR.split(), key=len, reverse=True)
JAPANESE_PARTICLES = "はがをにのとでもへやかねよ"
QUESTION_IDEOGRAPHS = "何誰吗呢"
KOREAN_PARTICLES = ("에서는", "에서", "으로", "에는", "에만", "까지", "부터", *"은는이가을를에의도로와과만")
