import os
import time

from bot.base.durations import DAY
from bot.services.caches import cache_folder, prune


def test_a_cache_goes_when_it_is_unused_or_old_and_never_while_it_may_be_in_use(tmp_path):
    now = time.time()
    days_since_made_and_used = {1: (6, 6), 2: (8, 8), 3: (31, 1), 4: (31, 0.1)}
    for repository_id, (made, used) in days_since_made_and_used.items():
        folder = cache_folder(tmp_path, repository_id)
        (folder / "downloads").mkdir(mode=0o500)
        os.utime(folder / "used", (now - used * DAY,) * 2)
        os.utime(folder, (now - made * DAY,) * 2)
    prune(tmp_path, now)
    assert sorted(path.name for path in tmp_path.glob("*/*")) == ["1", "4"]
