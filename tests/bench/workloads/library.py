"""usage: library.py CPU_SECONDS INDENT. Works CPython on the text of its own library."""
import argparse
import ast
import collections
import difflib
import inspect
import json
import pickle
import re
import sys
import time
import zlib


def work(text: str, indent: int | None) -> None:
    tree = ast.parse(text)
    compile(tree, "text", "exec")
    words = collections.Counter(re.findall(r"\w+", text))
    for _ in range(10):
        json.loads(json.dumps(sorted(words.items()), indent=indent))
    pickle.loads(zlib.decompress(zlib.compress(pickle.dumps(tree))))
    list(difflib.unified_diff(text.splitlines(), ast.unparse(tree).splitlines()))


if __name__ == "__main__":
    while time.process_time() < float(sys.argv[1]):
        for module in (argparse, ast, difflib, inspect, pickle):
            work(inspect.getsource(module), int(sys.argv[2]) or None)
