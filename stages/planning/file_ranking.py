"""Rank files by the words that they share with a story. A word counts for more the fewer files hold it (BM25)."""

import asyncio
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from math import log

from stages.toolkit.git.repository import Repository
from stages.toolkit.project.paths import LOCK

SEARCHED_WORDS = 32
SEARCHED_FILE_BYTES = 512 << 10
FILES_AT_ONCE = 500
SHOWN_FILES = 30
SHOWN_WORDS = 5
SATURATION = 1.2  # BM25's k1
LENGTH_WEIGHT = 0.5  # BM25's b
IN_THE_PATH = 2  # the weight of a word in the file's path
CODE_NAME = 2  # the weight of a word that looks like a name from the code
_CODE_NAME = re.compile(r"[_.]|[a-z][A-Z]")
_GENERATED = re.compile(r"[.-]min\.(js|css)$|\.(map|lock|svg)$")
_COMMON = re.compile(
    r"the|and|for|not|but|are|was|has|have|had|that|this|these|those|with|without|from|into|when|then|than|which|what"
    r"|will|would|should|could|can|does|its|you|our|they|them|there|also|any|all|each|some|only|been|https?|www"
)


async def matching_files(repository: Repository, rev: str, story: str) -> dict[str, list[str]]:
    """Return the best matches first, each with the words that count most in it."""
    weights = _search_words(story)
    paths = [path for path in await repository.files(rev) if not _is_generated(path)] if weights else []
    found: dict[str, tuple[int, dict[str, int]]] = {}
    for start in range(0, len(paths), FILES_AT_ONCE):
        contents = await repository.read_many(rev, paths[start : start + FILES_AT_ONCE], SEARCHED_FILE_BYTES)
        found |= await asyncio.to_thread(_count, contents, list(weights))
    return await asyncio.to_thread(_rank, found, weights)


def _is_generated(path: str) -> bool:
    return bool(_GENERATED.search(path) or ("lock" in path and LOCK.search(path)))


def _search_words(story: str) -> dict[str, int]:
    """Return the words to search for, with their weights. Names from code come first, then repeated words."""
    spelt = re.findall(r"[^\W\d][\w.]{1,60}\w", re.sub(r"https?://\S+", " ", story))
    spelt += [part for word in spelt if "." in word for part in word.split(".") if len(part) > 2]
    names = {word.lower() for word in (*re.findall(r"`([\w.]+)", story), *filter(_CODE_NAME.search, spelt))}
    counts = Counter(word for word in map(str.lower, spelt) if not _COMMON.fullmatch(word))
    chosen = sorted(counts, key=lambda word: (word not in names, -counts[word], -len(word), word))[:SEARCHED_WORDS]
    return {word: CODE_NAME if word in names else 1 for word in chosen}


def _count(contents: Mapping[str, bytes], words: Sequence[str]) -> dict[str, tuple[int, dict[str, int]]]:
    """Return each text file's length, and how often each word occurs in it or its path."""
    found = {}
    for path, content in contents.items():
        if b"\0" not in content:
            text = f"{path}\n{content.decode(errors='replace')}".lower()
            found[path] = len(text), {word: count for word in words if (count := text.count(word))}
    return found


def _rank(found: Mapping[str, tuple[int, dict[str, int]]], weights: Mapping[str, int]) -> dict[str, list[str]]:
    holders = Counter(word for _, counts in found.values() for word in counts)
    worth = {word: weights[word] * log(1 + (len(found) - n + 0.5) / (n + 0.5)) for word, n in holders.items()}
    usual_length = sum(length for length, _ in found.values()) / (len(found) or 1)

    def scores(path: str) -> Counter[str]:
        (length, counts), lowered = found[path], path.lower()
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * length / usual_length)
        shares = {word: count / (count + damping) for word, count in counts.items()}
        for word in shares:
            if word in lowered:
                shares[word] += IN_THE_PATH / (1 + SATURATION)
        return Counter({word: worth[word] * share for word, share in shares.items()})

    best = sorted((path for path in found if found[path][1]), key=lambda path: -scores(path).total())[:SHOWN_FILES]
    return {path: [word for word, _ in scores(path).most_common(SHOWN_WORDS)] for path in best}
