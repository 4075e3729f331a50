"""Work that nobody waits for.

The background judge is a child process of the plugin's mod. `consent` says whether it may run, `relay` speaks to the
mod, `worker` decides when to work, `chores` is the work itself, and `picks` chooses notes for a prompt. Without it,
`jobs` does what needs no model in a detached process.
"""
