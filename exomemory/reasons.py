"""The reasons that exomemory itself gives: for a change, a finding or the choice of a judge.

Each is an English text that also knows its code and values, so that the report can say it in Japanese. A plain text,
such as a judge's own words or a reason that an earlier release recorded, serves wherever one of these does.
"""

from collections.abc import Callable, Mapping
from typing import Any


class Reason(str):
    """Made by `because`. A method of `str` returns a plain text, so change one with `edited`."""

    code: str
    values: dict[str, str | int]  # a text may be a Reason itself


def because(code: str, /, **values: object) -> Reason:
    kept = {name: value if isinstance(value, Reason | int) else str(value) for name, value in values.items()}
    reason = Reason(ENGLISH[code].format_map(kept))
    reason.code, reason.values = code, kept
    return reason


def remarked(reason: str, remark: str) -> str:
    """`reason (remark)`, or whichever of the two is not empty."""
    return because("remarked", reason=reason, remark=remark) if reason and remark else reason or remark


def edited(reason: str, edit: Callable[[str], str]) -> str:
    """`edit(reason)`, as for masking. It keeps its code only if editing each of its values gives that same text."""
    text = edit(reason)
    if text == reason:
        return reason
    if not isinstance(reason, Reason):
        return text
    values = {name: edited(value, edit) if isinstance(value, str) else value for name, value in reason.values.items()}
    return coded if (coded := because(reason.code, **values)) == text else text


def to_json(reason: str, key: str = "reason") -> dict[str, Any]:
    """The fields `KEY`, and for one of our own `KEY_code` and `KEY_values`."""
    if not isinstance(reason, Reason):
        return {key: reason}
    values = {name: to_json(value) if isinstance(value, Reason) else value for name, value in reason.values.items()}
    return {key: str(reason), f"{key}_code": reason.code, f"{key}_values": values}


def from_json(record: Mapping[str, Any]) -> str:
    """The inverse of `to_json`. The English is always the recorded one."""
    if "reason_code" not in record:
        return str(record["reason"])
    values = {name: from_json(v) if isinstance(v, dict) else v for name, v in record["reason_values"].items()}
    try:
        coded = because(record["reason_code"], **values)
    except KeyError:  # another release recorded it
        coded = None
    return coded if coded and coded == record["reason"] else str(record["reason"])


class KeptByPydantic:
    """Annotates a field that holds a reason. Pydantic saves the changes of a pending page, and would drop the code."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: object, handler: object) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda saved: saved if isinstance(saved, str) else from_json(saved),
            serialization=core_schema.plain_serializer_function_ser_schema(to_json),
        )


# By code. report/reasons.toml has the Japanese.
ENGLISH = {
    # Parts of other reasons
    "remarked": "{reason} ({remark})",
    "and_more": "{items} and {count} more",
    "episode": "episode",
    "knowledge": "knowledge",
    "decision": "decision",
    "preference": "preference",
    "the_new_text": "the new text",
    "what_was_said": "what was said",
    # What the user did
    "remembered": "remembered",
    "remembered_again": "remembered again",
    "recalled": "recalled",
    "erased": "erased",
    "edited_by_user": "edited by the user",
    "pinned_by_user": "pinned by the user",
    "unpinned_by_user": "unpinned by the user",
    "muted_by_user": "muted by the user",
    "unmuted_by_user": "unmuted by the user",
    "triggers_set_by_user": "triggers set by the user",
    "moved_by_user": "moved by the user",
    "forgotten_by_user": "forgotten by the user",
    "restored_by_user": "restored by the user",
    "replaced_by_user": "replaced by the user",
    "corrected_in_conversation": "corrected in a conversation",
    "accepted": "accepted by the user: {reason}",
    "accepted_with_edit": "edited by the user: {reason}",
    "rejected": "rejected by the user: {reason}",
    "overtaken": "skipped: another accepted proposal has changed one of these memories",
    "changed_meanwhile": "skipped: {ids} changed in the meantime",
    "undid": "undid {run}",
    "undid_addition": "{undid}, which made it",
    "undid_change": "undid {run}: {reason}",
    "brought_back": "brought back {file}",
    "file_changed_since": "conflict: {file} has changed since {run}, and stays",
    "changed_since": "conflict: {id} has changed since {run}, and is left so",
    "removed_since": "conflict: {id} has been removed since {run}, and is left so",
    # Maintenance
    "unused_since": "unused since {day}",
    "ended_on": "it ended on {day}",
    "holds_until": "it holds until {day}",
    "often_recalled": "recalled {count} times, so the episode becomes knowledge",
    "wordy": "wordy, and from {day}: {before} characters become {after}",
    "labelled": "labelled",
    "given_summary_and_cues": "given a summary and cues",
    "kind_and_importance": "{kind} {importance}",
    "judged_after_edit": "judged again: {new}, where it was {old}",
    "judged_after_rules": "judged again: {new}, where the rules said {old}",
    "exact_repeat": "exact repeat",
    "repeats": "repeats {id}",
    "newer_note_replaces": "a newer note replaces it: {title}",
    "contained_in": "every sentence is also in {id}",
    "contained_under_heading": "every sentence is also in {id}, but under a heading",
    "same_words_reordered": "the same words in another order",
    "nearly_same_words": "nearly the same words",
    "newer_says_opposite": "the newer says the opposite: {words}",
    "newer_differs": "the newer differs in {words}",
    # Repairs
    "repair_in": "{file}: {repair}",
    "added_line": "added the line for “{title}” ({id})",
    "updated_line": "updated the line for “{title}” ({id})",
    "dropped_repeated_line": "dropped the line for “{title}”: a repeated line",
    "dropped_stray_line": "dropped the line for “{title}”: its entry is gone",
    "dropped_second_copy": "dropped a second copy of “{title}” ({id})",
    # Why a change waits for consent
    "no_second_reading": "it has had no second reading",
    "reading_disagrees": "a second reading disagrees",
    "reading_objects": "a second reading disagrees: {objection}",
    "more_important_now": "{id} has since become more important",
    "day_is_past": "that day is past",
    "is_preference": "{id} is a preference",
    "is_important": "{id} has importance {importance}",
    "is_pinned": "{id} is pinned",
    "only_note_is_pinned": "the note is pinned and {id} is not",
    "only_stored_expires": "{id} will expire and the note would not",
    "not_plainly_said": "{id} does not plainly say {words}",
    "may_differ_in_mask": "they may differ in a masked value",
    "taken_back_before": "you took this back before",
    "only_one_is_global": "one of them is global and the other is not",
    "unattended_replacement": "an unattended run replaces nothing",
    "replaces_too_many": "this run would replace {count} of {total} memories",
    "retires_too_many": "this run would retire {count} of {total} memories",
    "undated": "{id} has no date, so it may be the older",
    "saved_earlier": "{id} comes before {other}, so it may be the older",
    "no_common_words": "{id} shares no words with {other}",
    "also_says": "{id} also says {words}",
    "differ_in_one_word": "{id} and {other} differ in one word: {words}",
    "differ_in_order": "{id} and {other} differ in word order",
    "differ_in_negation": "{id} and {other} differ in a negation",
    "changes_language": "it changes the language of {id}",
    "drops": "it drops {words}",
    "drops_negation_in": "it drops the negation in {words}",
    "drops_negation_of": "it drops a negation of {id}",
    "leaves_out": "it leaves out {words}",
    "adds": "it adds {words}",
    "adds_negation": "it adds a negation",
    "adds_limit": "it adds a limit in {words}",
    # Why a change is refused
    "needs_two_memories": "a merge needs two memories",
    "names_too_few": "it names fewer than two memories",
    "names_nothing_outdated": "it names no memory that is out of date",
    "names_unknown_id": "it names an unknown id: {ids}",
    "uses_id_twice": "it uses an id twice",
    "uses_these_ids_twice": "it uses an id twice: {ids}",
    "is_older": "{id} ({day}) is older than {other} ({other_day}), which it would replace",
    "in_another_project": "{id} belongs to another project",
    "different_projects": "the memories belong to different projects",
    "different_events": "on different dates these are different events",
    "no_longer_active": "{id} is no longer active",
    "is_followed": "it follows {file}, so correct it there",
    "date_not_given": "the note does not give the date {day}",
    "text_is_empty": "the new text is empty",
    "text_too_long": "the new text has over {limit:,} characters",
    "invents": "it invents {words}",
    "drops_and_invents": "it drops {lost} and invents {words}",
    "unrelated": "it shares almost no words with {id}",
    # Learning
    "added": "added",
    "said_on": "said on {day}: “{words}”",
    "account_of_work": "Claude's account of the work on {day}",
    "turn_was_rewound": "it was learned from a turn that you have since rewound",
    "would_be_global": "outside a repository it would be global",
    "about_a_secret": "it is about a secret",
    "may_be_output": "a command may have printed it",
    "user_was_quoting": "the user was quoting it",
    "rests_on_claudes_words": "it rests on Claude's words, not the user's",
    "never_said": "the user never said {words}",
    "no_quotation": "it has no quotation",
    "no_work_to_account_for": "only a conversation with real work gets an episode, and only one",
    "account_gives_order": "an account gives no standing order",
    # Files that are imported, followed or shared
    "imported": "imported",
    "file_changed": "its file has changed",
    "context_read_again": "its context was read again",
    "back_in_file": "it is back in its file",
    "no_longer_in": "it is no longer in {file}",
    "now_in": "it is now in {file}",
    "follows_file": "it follows its file",
    "no_longer_followed": "its file is no longer followed",
    "shared_by_user": "shared by the user",
    # Sync
    "changed_elsewhere": "changed on another machine",
    "reworded_on_both": (
        "“{title}” was reworded on both machines, and both wordings are kept: {theirs} is the other machine's and "
        "{ours} this one's; forget the one that you do not want"
    ),
    "set_on_both": (
        "the {field} of “{title}” ({id}) was set to {ours} here and to {theirs} on the other machine; {kept} is kept"
    ),
    "changed_and_retired": "“{title}” ({id}) was {done} on one machine and {status} on the other; {fate}",
    "edited": "edited",
    "pinned": "pinned",
    "stays_active": "it stays active beside {id}",
    "can_be_restored": "`exomemory restore` brings it back",
    "erased_and_edited": (
        "{id} was erased on one machine and edited on the other; the edit still held some of the erased text, so it "
        "is gone too"
    ),
    "rewords_a_removed_one": (
        "{id} is a new wording of a memory that one machine erased, undid or deleted. It is in the archive: run "
        "`exomemory restore {id}` or `exomemory erase {id}`"
    ),
    # Findings
    "found_at": "{finding}: {places}",
    "and_more_places": "{items}; and {count} more",
    "values_conflict": "these give different values for the same thing",
    "dead_link": "the link to {target} leads nowhere",
    "file_gone": "{file} is gone from the repository, but is still named",
    "index_too_long": (
        "{place}: Claude Code loads only the first {limit} of this index, so shorten it; {count} line(s) from here on"
        " are cut off: {names}"
    ),
    "lines": "{count} lines",
    "characters": "{count:,} characters",
    "more_conflicts": "and {count} more conflict(s), which are listed once these are mended",
    "more_dead_links": "and {count} more dead link(s), which are listed once these are mended",
    "more_files_gone": "and {count} more file(s) that are gone, which are listed once these are mended",
    # Which judge answers
    "set_to_rules": "the judge is set to rules",
    "key_in_use": "{variable} is set; the model is {model}",
    "provider_in_use": "the provider is {provider}; the model is {model}",
    "provider_lacks": "the provider is {provider}, but {lack}",
    "not_set": "{variable} is not set",
    "not_set_and": "{variable} is not set, and {lack}",
    "no_extra": "the extra exomemory[{extra}] is not installed",
    "wrong_region": "{region} does not serve {model}: {variable} must be global, us or eu",
    "no_provider_chosen": "Claude Code is set to {provider}, and no provider is chosen",
    "provider_not_called": "Claude Code is set to {provider}, which exomemory does not call by itself",
    "set_by_repository": "{variable} comes from {file}, and a repository may not choose where notes go",
    # Why the API is failing
    "check_credential": "{failure}; check {credential}",
    "sign_in_failed": "signing in failed ({error})",
    "timed_out": "the API timed out",
    "connection_failed": "the connection to the API failed",
    "api_answered": "the API answered {status}",
    "api_complained": "the API answered {status}: {words}",
    "client_cannot_start": "the API client cannot start: {error}",
    "failed_unexpectedly": "the request failed unexpectedly",
    "spend_limit": "the account's spend limit is reached ({answer})",
    "model_refused": "the model refused to answer",
    "reply_unreadable": "the API's reply could not be read ({error})",
    "reply_cut_off": "the reply was cut off",
    "reply_stopped": "the reply stopped early ({stop})",
    "reply_not_a_message": "the reply is not a message from the API",
    "reply_invalid": "the reply is invalid ({fault})",
    "reply_incomplete": "the reply has no clear answer for {count} of {total} questions",
    "batch_request_failed": "a request of batch {batch} came back {fate}; the same command asks it again",
    # The report's own
    "withheld": "[masked: the reason may quote a secret]",
}
