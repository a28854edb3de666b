#!/usr/bin/env python3
"""Profiles a proof from Python, as a tool that holds the server's log lines would.

Usage: profile_proof.py < LOG
KPROF_LIBRARY names libkprof if it is not where the system looks for libraries.
"""

import ctypes
import ctypes.util
import json
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p

KPROF_FORMAT_JSON = 2

_library = ctypes.CDLL(
    os.environ.get("KPROF_LIBRARY") or ctypes.util.find_library("kprof") or "libkprof.so.0"
)
for _name, _result, _arguments in [
    ("kprof_new", c_void_p, []),
    ("kprof_free", None, [c_void_p]),
    ("kprof_error", c_char_p, [c_void_p]),
    ("kprof_load_script", c_int, [c_void_p, c_char_p]),
    ("kprof_feed", c_int, [c_void_p, c_char_p, c_size_t]),
    ("kprof_finish", c_int, [c_void_p]),
    ("kprof_render", c_int, [c_void_p, c_int, POINTER(c_char_p), POINTER(c_size_t)]),
]:
    getattr(_library, _name).restype = _result
    getattr(_library, _name).argtypes = _arguments


class KprofError(Exception):
    pass


def profile(chunks, script=None):
    """The tables of a report, or of the whole profile, on a log that comes as chunks of bytes."""
    engine = _library.kprof_new()
    if not engine:
        raise MemoryError

    def check(status):
        if status != 0:
            raise KprofError(_library.kprof_error(engine).decode())

    try:
        check(_library.kprof_load_script(engine, os.fsencode(script) if script else None))
        for chunk in chunks:
            check(_library.kprof_feed(engine, chunk, len(chunk)))
        check(_library.kprof_finish(engine))
        text = c_char_p()
        check(_library.kprof_render(engine, KPROF_FORMAT_JSON, byref(text), None))
        return json.loads(text.value)["tables"]
    finally:
        _library.kprof_free(engine)


def main():
    try:
        rules = profile(sys.stdin.buffer, script="rules")["rules"]
    except KprofError as error:
        sys.exit(str(error))
    for rule in sorted(rules, key=lambda rule: -(rule["attempts"] or 0))[:5]:
        print(f"{rule['attempts'] or 0:8} attempts  {rule['engine']:8} {rule['name']}")


if __name__ == "__main__":
    main()
