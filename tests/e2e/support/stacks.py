"""Recordings with stacks that a test spells out, and call trees as dictionaries."""
from .writer import Recording

PERIOD = 1000
# Every share is a count, since they add up to 100.
STACKS = {"main": 4, "main;a": 10, "main;a;leaf": 40, "main;b;leaf": 20, "main;b;a;leaf": 15,
          "main;c": 6, "main;c;b": 5}
RECURSIVE = {"main;a;b;a;leaf": 7, "main;a;a;a": 2, "main;b;a": 1, "main;c": 10}


class Stacks:
    """`stacks({"main;a": 3})` is a recording of calls.c with three samples in a, under main."""

    def __init__(self, workshop, folder, flags=()):
        self.program = workshop.compile("calls.c", flags=flags)
        self._folder = folder
        self._written = 0

    def __call__(self, counts):
        recording = Recording()
        app = recording.process(100, "calls")
        code = app.map(self.program)
        for stack, count in counts.items():
            sampled, *callers = reversed(stack.split(";"))
            app.sample(code[sampled], period=PERIOD, count=count,
                       callers=[code[name] + 1 for name in callers])
        self._written += 1
        return recording.write(self._folder / f"{self._written}.data")


def by_path(result):
    """The nodes in their order, by the names from their root down: {"main;a": node}."""
    paths = []
    for node in result["nodes"]:
        above = "" if node["parent"] is None else paths[node["parent"]] + ";"
        paths.append(f"{above}{node['symbol']}")
    return dict(zip(paths, result["nodes"]))


def figures(result, member="samples", side=0):
    """[(path, figure)] in the order of the nodes."""
    return [(path, node["sides"][side][member]) for path, node in by_path(result).items()]


def chains(result, side=0):
    """[(path, samples)] of the nodes at which stacks end."""
    paths, found = [], []
    for node in result["nodes"]:
        paths.append([*([] if node["parent"] is None else paths[node["parent"]]), node["symbol"]])
        if samples := node["sides"][side]["self_samples"]:
            found.append((";".join(map(str, paths[-1])), samples))
    return found


def assert_adds_up(result):
    """Each node is its own cost and its children's, and the roots are the whole."""
    for side, total in enumerate(result["sides"]):
        below = {}
        for node in result["nodes"]:
            below[node["parent"]] = below.get(node["parent"], 0) + node["sides"][side]["period"]
        assert below[None] == total["period"]
        for number, node in enumerate(result["nodes"]):
            cell = node["sides"][side]
            assert cell["period"] == cell["self_period"] + below.get(number, 0)
