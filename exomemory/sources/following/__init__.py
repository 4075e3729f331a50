"""Keeping the store in step with notes that something else owns.

Every command starts with `catch_up`. It asks `watch` which files have changed, and has `update` read those (`files`)
and change their memories. `follow` and `share` are the commands, and `news` is what the briefing says of them.
"""
