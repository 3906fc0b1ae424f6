"""A bad profile gets an error that names the cause."""
import gzip
import struct
import zlib

import pytest

from support.foreign import Pprof, cpuprofile, message, v8_node

GOOD = Pprof().sample(["main", "work"], 5).bytes()
MEBIBYTE_OF_STACKS = b"a;b 100\n" * (1 << 17)


def with_fields(*fields):
    return GOOD + message(*fields)


CASES = {
    "gzip is cut": (gzip.compress(GOOD)[:-20], "cut off inside its gzip data"),
    "gzip is damaged": (gzip.compress(GOOD)[:-8] + bytes(8), "damaged gzip data"),
    "gzip is empty": (gzip.compress(b""), "has no contents"),
    "gzip of perf.data": (gzip.compress(b"PERFILE2" + bytes(200)), "gunzip"),
    "pprof is cut": (GOOD[:-2], "is not whole"),
    "pprof twice": (GOOD + GOOD, "joined with `cat`"),
    "no such location": (with_fields((2, message((1, 77), (2, 1), (2, 1)))), "location 77"),
    "no such string": (with_fields((14, 500)), "string 500"),
    "too few values": (with_fields((2, message((1, 1), (2, 1)))), "1 values for 2 sample types"),
    "one id twice": (with_fields((5, message((1, 1)))), "function 1 twice"),
    "negative": (Pprof().sample(["main"], -3).bytes(), "difference of two profiles"),
    "overflow": (Pprof().add(["a"], 1, 1 << 62).add(["b"], 1, 1 << 62).bytes(), "63 bits"),
    "deep pprof": (Pprof().sample(["f"] * 70000, 1).bytes(), "65536 frames"),
    "no samples": (Pprof().bytes(), "has no samples"),
    "no count": (b"a;b 3\n\na;c\n", "line 3 does not end with a space and a count"),
    "fraction": (b"a;b 3\na;c 0.25\n", "line 2 has a count with a fraction"),
    "thousands": (b"a;b 1.000\n", "line 1 has a count with a fraction or a separator"),
    "negative count": (b"a;b -3\n", "negative count"),
    "huge count": (b"a " + b"9" * 30, "63 bits"),
    "two counts": (b"a;b 3 4\na;c 5 0\n", "two counts on each line"),
    "deep folded": (b"f;" * 70000 + b"g 1\n", "65536 frames"),
    "JSON is cut": (cpuprofile()[:-30].encode(), "its JSON is cut off"),
    "deep JSON": (b'{"nodes":' + b"[" * 100000, "nested more than 1000 deep"),
    "unlisted node": (cpuprofile(samples=[99]).encode(), "node that is not listed"),
    "no times": (cpuprofile(timeDeltas=[]).encode(), "timeDeltas"),
    "cycle": (cpuprofile(nodes=[v8_node(1, "a", children=[2]), v8_node(2, "b", children=[1])],
                         samples=[1]).encode(), "its own callers"),
    "other JSON": (b'{"$schema": "speedscope"}', "JSON, but no .cpuprofile"),
    "login page": (b"<!DOCTYPE html>\n<html>Sign in</html>\n", "a web page"),
    "pprof as text": (b"goroutine profile: total 4\n1 @ 0x4010\n", "without `debug=1`"),
    "gperftools is cut": (struct.pack("<8Q", 0, 3, 0, 10000, 0, 5, 2, 1), "without its end"),
}


def test_each_fault_is_named(perfq, tmp_path):
    for name, (contents, cause) in CASES.items():
        (tmp_path / name).write_bytes(contents)
        error = perfq.fails("report", name)
        assert cause in error and name in error, name


def test_every_cut_of_a_pprof_file_is_refused(perfq, tmp_path):
    connection = perfq.connect()
    for size in range(len(GOOD)):
        path = tmp_path / str(size)
        path.write_bytes(GOOD[:size])
        assert connection.error("report", sides=[{"files": [path]}])


def test_a_file_past_the_limit_is_refused_unread(perfq, tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.write(MEBIBYTE_OF_STACKS)
        file.truncate((1 << 30) + 1)
    assert "more than 1024 MiB" in perfq.fails("report", "large")


@pytest.mark.parametrize("stated_size, cause", [(1025 << 20, "1024 MiB"), (5, "memory")])
def test_inflation_is_limited(cold_perfq, tmp_path, stated_size, cause):
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(MEBIBYTE_OF_STACKS) + packer.flush(zlib.Z_FULL_FLUSH)
    more = packer.compress(MEBIBYTE_OF_STACKS) + packer.flush(zlib.Z_FULL_FLUSH)
    (tmp_path / "packed").write_bytes(start + more * 1024 + struct.pack("<II", 0, stated_size))
    cold_perfq.start("--max-memory", "64M")
    assert cause in cold_perfq.fails("report", "packed")
