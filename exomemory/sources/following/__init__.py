"""Keeping the store in step with notes that something else owns.

Every command starts with `catch_up`. It asks `watch` whether any file has a new time, and `changed` which have new
bytes. Only then does it load `update`, which reads those through `files` and changes their memories. `follow` and
`share` are the commands, and `news` is what the briefing says of them.
"""
