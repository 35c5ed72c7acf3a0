"""The GitHub client, with its tokens and rate limits, and the code that reads from GitHub.

Writes are in `bot.publisher`.
"""
