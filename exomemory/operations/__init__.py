"""What the command line, the MCP server and the Python API call to work on the store's own memories.

`remember` saves one, `lookup` finds them, and `curate` and `update` change one. `maintain` and `consolidate` run the
pipeline, and `host` does so with the conversation's Claude as the judge, in `pages`. `review` decides on proposals.
"""
