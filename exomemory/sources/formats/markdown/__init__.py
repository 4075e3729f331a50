"""Markdown files as notes. Start at `folder`.

A `markdown_file` is either one note (`notefile`) or many (`outline`), and `properties` is what it says about them.
`includes` is kept apart because hooks load it.
"""
