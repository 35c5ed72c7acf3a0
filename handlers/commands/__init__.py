"""The commands that people write in comments.

`table.py` declares them, `scanner.py` finds their lines in Markdown, and `parser.py` turns each line into one of the
values in `types.py`.
"""
