"""The hooks, and the shape of their answers. Every hook loads this module first, so it imports nothing."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from exomemory.trigger import Trigger


class Hook:
    """One of Claude Code's events, and the function of this package that answers it, as `module.function`.

    `precheck` names a function that is given the bare event before the store is opened. If it returns False, the
    hook ends there with nothing to say. Such a hook checks for itself whether memory is off.
    """

    def __init__(self, event: str, moment: str, function: str, precheck: str = "") -> None:
        self.event, self.moment, self.function, self.precheck = event, moment, function, precheck


HOOKS = {
    "session-start": Hook("SessionStart", "start", "start.at_start"),
    "user-prompt": Hook("UserPromptSubmit", "prompt", "prompt.at_prompt"),
    "tool-failure": Hook("PostToolUseFailure", "failure", "prompt.at_failure"),
    "subagent-start": Hook("SubagentStart", "subagent", "start.at_subagent"),
    "pre-tool": Hook("PreToolUse", "action", "actions.at_tool_call", "precheck.may_have_notes"),
    "file-read": Hook("PostToolUse", "read", "actions.at_tool_call", "precheck.may_have_notes"),
    # The launcher's: a conversation that began during the install is briefed at its next prompt.
    "late-briefing": Hook("UserPromptSubmit", "start", "start.at_start"),
}


class Answer:
    """What a hook gives. With no text it gives nothing."""

    def __init__(
        self, text: str = "", ids: tuple[str, ...] = (), *, about: str = "", for_user: str = "", deny: bool = False
    ) -> None:
        self.text = text
        self.ids = ids  # of the memories in the text
        self.about = about  # the prompt, command or file that it is for; the log masks and shortens it
        self.for_user = for_user  # a line that the user sees and Claude does not
        self.triggers: tuple[Trigger, ...] = ()  # that brought those memories, in the same order
        self.deny = deny  # whether the tool call is stopped, with the text as the reason
