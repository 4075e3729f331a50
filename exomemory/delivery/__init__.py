"""What Claude is given, and when.

`moments` lists the hooks. Each is answered by one function, which takes a `HookContext` and returns an `Answer`:
`start` (with `briefing`, `notices` and `loaded`), `prompt` (with `continuing`) and `actions` (behind `screen`).
`log`, `why` and `replay` show the user what the hooks have given, or would.
"""
