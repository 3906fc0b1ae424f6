"""Recordings of annotated.c before and after an edit that makes the line `leaf` slower."""
from .annotated import TEXT, USUAL, Build


def slowed_pair(workshop, folder):
    edited = TEXT.replace("sink = x + 1;", "sink = x * x;")
    return [Build(workshop, folder / name, text).record(
                [(stack, count * (factor if "leaf" in stack else 100)) for stack, count in USUAL])
            for name, text, factor in (("old", TEXT, 100), ("new", edited, 1000))]
