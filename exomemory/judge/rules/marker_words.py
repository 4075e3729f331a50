"""Words that do the same job in a note, in English and Japanese.

A few thousand training notes hold most of these words once or not at all. Counted as a class, a rare word
borrows the weight of its common neighbours. Only training decides what a class says about a note.
"""

# English words, and pairs of words joined by `_`. A word belongs to one class. Regular past forms need no entry.
_ENGLISH = {
    "past": """was were had did wasn't weren't didn't hadn't couldn't got went ran made took found wrote rewrote built
        rebuilt broke sent saw came gave began spent met lost fell rose grew drew threw caught brought bought said told
        thought felt became hung held left won sold paid taught understood forgot drove froze knew hid slept spoke stuck
        overwrote reran undid has_been have_been turned_out""",
    "finished": """done complete completed finished fixed resolved shipped merged deployed released landed implemented
        added updated delivered verified confirmed successfully passed passing closed launched published achieved
        created refactored migrated upgraded reverted tested validated integrated enhanced improved""",
    "progress": """wip todo pending remaining blocked currently progress milestone phase sprint session status so_far
        not_yet next_step next_steps working_on as_of now""",
    "event": """incident outage meeting discussed talked reported noticed observed discovered investigated debugged
        reproduced tried attempted crashed failed happened occurred revealed showed postmortem root_cause""",
    "when": """yesterday today tonight ago earlier recently overnight this_morning this_afternoon this_evening this_week
        last_night last_week last_month last_year this_session""",
    "calendar": """january february march april june july august september october november december jan feb mar apr jun
        jul aug sep sept oct nov dec monday tuesday wednesday thursday friday saturday sunday""",
    "choice": """chose chosen decided decide decides decision opted opt_for picked selected adopted adopt adopting
        settled agreed elected concluded went_with going_with go_with went_for sticking_with stick_with standardised
        standardized standardise standardize switching we'll we_will will_use we_use we_keep we_accept adr""",
    "rejection": """rejected reject ruled_out dismissed discarded abandoned abandoning dropping deferred defer postponed
        postponing considered evaluated weighed alternative alternatives option overkill non-goal of_scope superseded
        supersedes withdrawn declined retired candidate""",
    "intent": """deliberately deliberate intentionally intentional on_purpose by_design by_choice rationale trade-off
        trade-offs tradeoff tradeoffs accepted accepting acceptable for_now revisit worth consequence consequences
        in_exchange sufficient enough outweighs outweighed justify justified strategy approach""",
    "contrast": "instead rather over versus vs in_favour in_favor in_place opposed replaces",
    "reason": "because since so_that due_to reason why to_avoid to_keep to_reduce to_prevent in_order given_that",
    "benefit": """simpler simplicity cheaper faster easier safer cleaner lighter smaller better consistency flexibility
        maintainability complexity overhead cost costs benefit enables allows avoids reduces eliminates provides""",
    "taste": """prefer prefers preferred preference preferably likes dislikes dislike hates hate loves wants want
        expects favours favors favour favor appreciates appreciated enjoys i_like i'd style philosophy""",
    "person": "user user's i me my i'm he she owner maintainer please pls you your yourself",
    "forbid": "never don't do_not avoid refrain stop must_not shouldn't should_not forbidden prohibited",
    "oblige": "always should must every whenever ensure make_sure from_now unless before",
    "manner": """concise brief short terse verbose tone polite emoji emojis reply replies respond response responses
        explain explanations summary summaries asking asked ask approval confirmation permission comments readable""",
    "order": """use keep write run make put follow check show tell give leave treat start include add be do try read
        verify confirm commit update split name wrap pin match look take work think mention report state say answer
        respect let document separate delete remove create save test review propose present wait focus aim stick
        remember consider provide maintain pass call place open prioritise prioritize discuss define""",
    "copula": "is are has have isn't aren't it's there's",
    "behaviour": """returns requires needs means causes fails throws raises runs lives contains holds uses takes expires
        depends supports ignores breaks triggers creates reads writes sends loads treats works defaults accepts exposes
        stores handles calls skips happens occurs applies produces generates emits listens""",
    "inability": "doesn't does_not cannot can't won't only_works unsupported unavailable incompatible",
    "pitfall": """silently otherwise gotcha caveat pitfall workaround symptom limitation by_default default limit
        maximum max located actually usually automatically even_though""",
    "condition": "if when can may might",
}

# Japanese has no spaces, so these are matched anywhere in the text.
_JAPANESE = {
    "finished": """完了 済み 実装した 追加した 修正した 対応した 更新した 作成した 削除した 解消 解決した 直した
        終わった 終了 リリースした マージした デプロイした 確認した 達成 成功 通った 実施 復旧""",
    "progress": "作業中 対応中 進行中 調査中 途中 未着手 未対応 残り 残件 進捗 時点 現在 次回 着手 セッション フェーズ",
    "event": """障害 発生した 判明 発覚 発見 分かった わかった 気づいた 気付いた 試した 調査 検証 実測 再現 失敗した
        打ち合わせ 会議 ミーティング 定例 指摘 相談した 議論 報告があ てしまった 原因は ていた だった""",
    "when": "昨日 今日 本日 今朝 昨夜 昨晩 先週 先月 今週 先日 今回 さっき 先ほど 一昨日 前回 午前 午後",
    "choice": """採用 決定 決めた 決まった 決め手 選んだ 選択した 選定 ことにした ことにする ことになった こととした
        こととする にした とした とする 方針 合意 結論 判断 統一 一本化 で行く でいく 確定""",
    "rejection": """見送 却下 不採用 採用しない 断念 やめた やめて やめる 廃止 検討した 候補 代替 比較 対象外 スコープ外
        先送り 後回し 保留 捨て 案""",
    "intent": """あえて 敢えて 意図的 トレードオフ 許容 割り切 当面 十分 見合わ 引き換え 受け入れ 重視 優先し 過剰
        据え置""",
    "contrast": "ではなく でなく じゃなく 代わりに かわりに よりも より せず",
    "reason": "ため ので 理由 だから なぜなら 根拠",
    "benefit": "コスト シンプル 保守 負担 負荷 複雑 簡単 容易 やすい やすさ 利点 メリット 一貫",
    "taste": "好む 好み 好き 嫌い 嫌う 嫌が 苦手 ほしい 欲しい 望む 希望 好ま 求め たい スタイル 派",
    "person": "ユーザー ユーザは 私 自分 僕 俺 本人 ください 下さい お願い",
    "forbid": "禁止 厳禁 ないこと ないで 避ける 避けて してはいけ てはなら 絶対 勝手に 控え 不要",
    "oblige": "必ず 常に 毎回 すること べき 原則 徹底 ようにする ようにして 前に 心がけ てから 都度",
    "manner": """簡潔 敬語 口調 絵文字 返答 回答 応答は 返事 説明 日本語で 英語で 承認 許可 確認を 質問 提案 報告は
        前置き コメント""",
    "behaviour": """される になる となる を返す が返る 必要 がある にある ている できる 依存 対応して 動く 落ちる
        失敗する が出る""",
    "inability": "できない されない 効かない 動かない 使えない ならない 非対応 未サポート 不可",
    "pitfall": "注意 罠 落とし穴 回避策 デフォルト 既定 上限 最大 制限 仕様 自動 ないと ハマ",
    "condition": "場合 すると ときは 時は れば なら",
}

# What the stakes are. These bear on importance, and are matched like the Japanese cues: anywhere, in lower case.
_STAKES = {
    "loss": """data_loss lose_data loses_all are_lost is_lost drop_table irreversibl unrecoverabl permanently wipe
        corrupt destroy destructive truncat backup rm_-rf force_push force-push reset_--hard no_undo データ消失
        データ損失 データが消 消失 全消 消える 破損 破壊 不可逆 復元できな 復旧できな 戻せな 取り返し バックアップ
        失われ 全削除""",
    "security": """secret credential password private_key api_key vulnerab injection xss csrf leak encrypt security
        personal_data customer_data gdpr 秘密 機密 認証情報 パスワード apiキー api_キー 脆弱 漏洩 漏えい 流出 暗号
        個人情報 セキュリティ シークレット インジェクション""",
    "production": "production 本番",
    "trivial": """typo whitespace spelling cosmetic formatting renamed bumped 誤字 タイポ 誤記 微調整 軽微 整形 リネーム
        雑談""",
}


def _by_word(classes: dict[str, str]) -> dict[str, str]:
    return {word.replace("_", " "): name for name, words in classes.items() for word in words.split()}


ENGLISH = _by_word(_ENGLISH)
JAPANESE = _by_word(_JAPANESE)
STAKES = _by_word(_STAKES)
