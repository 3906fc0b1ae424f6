"""Recordings in which each binary is a row with an exact number of samples."""
from .writer import Recording

PERIOD = 1000


def write_counts(folder, counts, start=None, length=None, **texts):
    """`counts` is {binary: samples}. With `start` and `length`, in seconds, it lasts that long."""
    recording = Recording(**texts)
    if start:
        recording.time = round(start * 1e9)
    app = recording.process(100, "app")
    for number, (name, count) in enumerate(counts.items(), 1):
        app.sample(app.map_range(f"/opt/gone/{name}", number << 20).start, PERIOD, count)
    if length:
        app.exit(time=round((start + length) * 1e9))
    return recording.write(folder / f"{len(list(folder.iterdir()))}.data")
