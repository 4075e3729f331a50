"""What Claude is given, and when.

`moments` lists the hooks. Each is answered by one function, which takes a `HookContext` and returns an `Answer`.
"""
