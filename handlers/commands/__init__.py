"""The commands that people write in comments: their table and their parser."""
