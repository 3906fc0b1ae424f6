import pytest
from support.marked_builds import Build


class Pair:
    """An old and a new build. `edits` is {old text: new text}, and applies to every file."""

    def __init__(self, perfq, workshop, folder, files, edits, new_flags=()):
        self.perfq, edited = perfq, dict(files)
        for before, after in edits.items():
            assert any(before in text for text in edited.values()), before
            edited = {name: text.replace(before, after) for name, text in edited.items()}
        self.old = Build(workshop, folder / "old", files)
        self.new = Build(workshop, folder / "new", edited, new_flags)

    def arguments(self, old, new, **how):
        return ["explain", *self.old.record(old, **how), "--vs", *self.new.record(new, **how)]

    def explain(self, old, new, **how):
        return self.perfq.json(*self.arguments(old, new, **how))

    def is_at(self, cause, mark):
        name, line = self.new.place(mark)
        return cause["file"] == str(self.new.folder / name) and (
            cause["line"] <= line <= cause["end_line"])


@pytest.fixture
def pair(perfq, workshop, tmp_path):
    return lambda files, edits, **more: Pair(perfq, workshop, tmp_path, files, edits, **more)
