"""The `arcus` command. `main.py` declares each subcommand, and the module or package of that name runs it."""
