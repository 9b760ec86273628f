"""Work that is done once in a run of the tests, whichever of pytest's workers needs it first."""

import fcntl
import os
import pickle
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path


def once(make):
    """Like `functools.cache`, across processes. Don't change what it returns: others share it."""

    @cache
    @wraps(make)
    def shared(*arguments):
        if not (folder := os.environ.get("BAYESFOOT_TEST_RESULTS")):
            return make(*arguments)
        key = sha256(repr((make.__module__, make.__qualname__, arguments)).encode()).hexdigest()
        with Path(folder, key).open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            if stored := file.read():
                return pickle.loads(stored)
            file.write(pickle.dumps(result := make(*arguments)))
        return result

    return shared
