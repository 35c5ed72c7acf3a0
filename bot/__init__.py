"""The programs that people run, and everything that talks to GitHub or Redis."""
