"""Questions about memories, and the judges that answer them.

Start with `protocol`. `requests` and `replies` are what a model is sent and what it answers, `saved` keeps answers that
were paid for, and `select` picks the provider. The judges themselves are in `model` and `rules`.
"""
