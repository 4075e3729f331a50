"""What deserves the user's attention and takes no model to see. Nothing here changes a memory or a file.

Start with `collect`, which gathers `conflicts`, dead `links` and `gone_files`, and has `places` name their lines.
"""
