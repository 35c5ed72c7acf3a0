"""Everything that is kept in Redis: runs, queues, timers, spending and cursors."""
