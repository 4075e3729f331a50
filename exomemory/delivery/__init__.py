"""What Claude is given, and when. Start with `moments`, which lists the hooks.

Each hook is answered by one function, which takes a `HookContext` and returns an `Answer`:

- `start`: the briefing, with `briefing` (its lines), `notices` (its status) and `loaded` (what it can leave out).
- `prompt`: a prompt or a failed command, with `continuing` for "where were we?".
- `actions`: a tool call that matches a trigger. `precheck` rules out nearly every call first.

`log`, `why` and `replay` show the user what the hooks have given, or would give. The other modules are shared by
several hooks. They stay small and apart because every hook is a new process, which should load only what it uses.
"""
