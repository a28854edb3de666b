"""A peer for the speed benchmark: counts attempts, as a plain script would."""

import collections
import json
import sys


def count(path: str) -> int:
    attempts: collections.Counter[str] = collections.Counter()
    with open(path, encoding="utf-8") as log:
        for line in log:
            context = json.loads(line)["context"]
            if len(context) > 2 and context[-1] == "detail" and isinstance(context[-2], dict):
                attempts.update(context[-2].values())
    return sum(attempts.values())


if __name__ == "__main__":
    sys.setrecursionlimit(20000)
    print(count(sys.argv[1]))
