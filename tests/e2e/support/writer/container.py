"""The file around the records: header, attrs, features, compression."""
from dataclasses import dataclass
from pathlib import Path

import pytest

from .events import Field
from .packer import Packer, padded, terminated

MAGIC = int.from_bytes(b"PERFILE2", "little")
HEADER_SIZE, PIPE_HEADER_SIZE = 104, 16
ATTR, BUILD_ID, FEATURE, COMPRESSED, COMPRESSED2 = 64, 67, 80, 81, 83
BUILD_IDS, CPUS, COMMAND, EVENT_NAMES, BRANCH_STACK, FOLDER, COMPRESSION = 2, 7, 11, 12, 15, 24, 27
TEXT_FEATURES = {"hostname": 3, "os_release": 4, "perf_version": 5, "arch": 6, "cpu_model": 8}
SAMPLE_TIMES = 21
HAS_BUILD_ID_SIZE = 1 << 15


@dataclass
class Form:
    big_endian: bool = False
    attr_size: int = 128
    pipe: bool = False
    folder: bool = False  # as `perf record --threads`: see `Recording.part`
    compress: int = 0  # the type of the records that hold zstd data: 81 or 83
    chunk: int = 333  # bytes of records in each of those; by default records straddle them
    features: bool = True  # without them there are no event names and no table of build-ids
    sample_times: tuple = ()  # the first and the last, which perf needs for `--time 10%/2`
    killed: bool = False  # as perf leaves it when it cannot finish: no data size, no features


def write(recording, path, form):
    path, pack = Path(path), Packer(form.big_endian)
    streams = {None: []}
    for part, encode in recording.records:
        streams.setdefault(part if form.folder else None, []).append(encode(pack))
    streams = {part: _stream(pack, records, form) for part, records in streams.items()}
    features = _features(recording, pack, form) if form.features else {}
    whole = (_pipe if form.pipe else _file)(recording, pack, form, features, streams.pop(None))
    if form.folder:
        path.mkdir()
        for part in range(max(streams, default=0) + 1):
            (path / f"data.{part}").write_bytes(streams.get(part, b""))
    (path / "data" if form.folder else path).write_bytes(whole)
    return path


def _file(recording, pack, form, features, data):
    ids = attrs = b""
    for event in recording.events:
        attrs += event.attr(pack, form.attr_size)
        attrs += pack("QQ", HEADER_SIZE + len(ids), 8 * len(event.ids))
        ids += pack.words(event.ids)
    attrs_at = HEADER_SIZE + len(ids)
    data_at = attrs_at + len(attrs)
    header = pack.words([MAGIC, HEADER_SIZE, form.attr_size + 16, attrs_at, len(attrs), data_at,
                         0 if form.killed else len(data), 0, 0,
                         sum(1 << bit for bit in features), 0, 0, 0])
    table = bodies = b""
    for _, body in sorted(features.items()):
        table += pack("QQ", data_at + len(data) + 16 * len(features) + len(bodies), len(body))
        bodies += body
    return header + ids + attrs + data + (b"" if form.killed else table + bodies)


def _pipe(recording, pack, form, features, data):
    start = pack("QQ", MAGIC, PIPE_HEADER_SIZE)
    for event in recording.events:
        start += pack.record(ATTR, event.attr(pack, form.attr_size) + pack.words(event.ids))
    for bit, body in sorted(features.items()):
        if bit != BUILD_IDS:
            start += pack.record(FEATURE, pack("Q", bit) + body)
    return start + (_build_ids(recording, pack, BUILD_ID) if features else b"") + data


def _stream(pack, records, form):
    """The kernel's records share one zstd stream, flushed but never ended; perf's stay plain."""
    if not form.compress:
        return b"".join(records)
    zstandard = pytest.importorskip("zstandard")
    compressor = zstandard.ZstdCompressor().compressobj()
    stream, waiting = [], bytearray()

    def flush():
        for at in range(0, len(waiting), form.chunk):
            data = compressor.compress(waiting[at:at + form.chunk])
            data += compressor.flush(zstandard.COMPRESSOBJ_FLUSH_BLOCK)
            if form.compress == COMPRESSED2:
                data = pack("Q", len(data)) + padded(data)
            stream.append(pack.record(form.compress, data))
        waiting.clear()

    for record in records:
        if int.from_bytes(record[:4], "big" if pack.big_endian else "little") < ATTR:
            waiting += record
        else:
            flush()
            stream.append(record)
    flush()
    return b"".join(stream)


def _build_ids(recording, pack, kind):
    """perf 7.2 refuses a record in a pipe unless its size is a multiple of 8."""
    padding = bytes(4 if kind == BUILD_ID else 0)
    return b"".join(
        pack.record(kind,
                    pack("i20sB3x", -1, build_id, len(build_id)) + terminated(path, 64) + padding,
                    mode | HAS_BUILD_ID_SIZE)
        for path, (build_id, mode) in recording.build_ids.items())


def _features(recording, pack, form):
    texts, events = recording.texts, recording.events
    words = texts["command"].split()
    features = {bit: pack.text(texts[name]) for name, bit in TEXT_FEATURES.items() if name in texts}
    if "cpu_count" in texts:
        features[7] = pack("II", texts["cpu_count"], texts["cpu_count"])
    features[CPUS] = pack("II", 4, 4)
    features[COMMAND] = pack("I", len(words)) + b"".join(map(pack.text, words))
    features[EVENT_NAMES] = pack("II", len(events), form.attr_size) + b"".join(
        event.attr(pack, form.attr_size) + pack("I", len(event.ids)) + pack.text(event.name)
        + pack.words(event.ids) for event in events)
    if recording.build_ids:
        features[BUILD_IDS] = _build_ids(recording, pack, 0)
    if any(event.fields & Field.BRANCH_STACK for event in events):
        features[BRANCH_STACK] = b""
    if form.sample_times:
        features[SAMPLE_TIMES] = pack.words(form.sample_times)
    if form.folder:
        features[FOLDER] = pack("Q", 1)
    if form.compress:
        version, zstd, level, ratio, buffer_size = 0, 1, 1, 2, 528384
        features[COMPRESSION] = pack("5I", version, zstd, level, ratio, buffer_size)
    return features
