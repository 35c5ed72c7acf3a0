"""Everything that is kept in Redis, behind one typed class for each kind of record. `store.Store` lists them.

No other package sends a Redis command or spells a key.
"""
