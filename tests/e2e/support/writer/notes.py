"""The named values that perfq adds at the end of a recording."""
import struct


def add_note(path, key, value):
    key, value = key.encode(), value.encode()
    with open(path, "ab") as file:
        file.write(value + key + struct.pack("<II", len(value), len(key)) + b"PERFQNT1")
