"""Numbers, texts and records as bytes, in either byte order."""
import os
import struct


def padded(data, multiple=8):
    return data + bytes(-len(data) % multiple)


def terminated(text, multiple=8):
    return padded(os.fsencode(text) + b"\0", multiple)


class Packer:
    def __init__(self, big_endian):
        self.big_endian = big_endian

    def __call__(self, layout, *values):
        return struct.pack((">" if self.big_endian else "<") + layout, *values)

    def words(self, values):
        return self(f"{len(values)}Q", *(value % 2**64 for value in values))

    def counted_words(self, values):
        return self.words([len(values), *values])

    def bit_fields(self, *fields):
        """A word of C bit fields, each (first bit, width, value). Big-endian fills from the top."""
        return self("Q", sum(int(value) << (64 - first - width if self.big_endian else first)
                             for first, width, value in fields))

    def text(self, text):
        data = terminated(text, 64)
        return self("I", len(data)) + data

    def record(self, kind, body=b"", misc=0):
        return self("IHH", kind, misc, 8 + len(body)) + body
