"""`arcus run`: the terminal side of a local run. The run itself is driven by `bot.local`."""
