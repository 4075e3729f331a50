"""The one reader of Markdown, for the store, imports and quoted passages.

A page goes through `front_matter` and `comments`, is cut into `blocks`, and gets its context
in `passages`. `lists` has the patterns for bullets and labels, for callers that need no parser.
"""
