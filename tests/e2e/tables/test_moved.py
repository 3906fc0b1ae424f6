"""Growth that is only cost which moved passes the gate, and growth beside a gain does not."""
import random

import pytest
from support.named_stacks import PERIOD, write_stacks
from support.writer import Recording

REST = {("main", f"rest{number}"): 500 for number in range(8)}
PARSE = "main", "parse"


def grown(result):
    return next(row["sides"][1] for row in result["rows"] if row["symbol"] == "grown")


def gate(perfq, workshop, folder, old, new, *options):
    files = [write_stacks(workshop, folder / name, REST | stacks)
             for name, stacks in (("old.data", old), ("new.data", new))]
    ask = "diff", *files, "--match", "name", "--fail-above", "2", *options
    return perfq.json(*ask, status=None), perfq.run(*ask, status=None)


@pytest.mark.parametrize("old, new", [
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "grown"): 600}, id="split off"),
    pytest.param({("main", "grown"): 100, ("main", "grown", "lex"): 600}, {("main", "grown"): 700},
                 id="taken over from a callee"),
    pytest.param({("main", "lex"): 600}, {("main", "grown"): 600}, id="replaced"),
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "middle", "grown"): 600},
                 id="split off below a new function"),
    pytest.param({(*PARSE, "grown"): 100, (*PARSE, "lex"): 700},
                 {(*PARSE, "grown"): 700, (*PARSE, "lex"): 100}, id="traded under one caller")])
def test_cost_that_moved_passes(perfq, workshop, tmp_path, old, new):
    result, done = gate(perfq, workshop, tmp_path, old, new)
    cell = grown(result)
    assert cell["significant"] and cell["moved"] and done.returncode == 0
    assert result["verdict"]["outcome"] not in ("slower", "faster")
    assert any("moved" in line and "grown" in line for line in done.stdout.splitlines())


@pytest.mark.parametrize("old, new", [
    pytest.param({("main", "grown"): 100, ("main", "lex"): 700},
                 {("main", "grown"): 700, ("main", "lex"): 100}, id="a gain under main"),
    pytest.param({(*PARSE, "lex"): 600, ("main", "emit"): 50},
                 {PARSE: 1, ("main", "emit"): 50, ("main", "emit", "grown"): 600},
                 id="a gain under another caller"),
    pytest.param({("main", "lex"): 300}, {("main", "grown"): 1200}, id="a dearer replacement"),
    pytest.param({PARSE: 900}, {PARSE: 300, (*PARSE, "grown"): 1500}, id="split off and slower")])
def test_a_real_loss_trips(perfq, workshop, tmp_path, old, new):
    result, done = gate(perfq, workshop, tmp_path, old, new)
    assert not grown(result)["moved"] and done.returncode == 1
    assert [row["symbol"] for row in result["gate"]["rows"]] == ["grown"]
    assert "slower" in result["verdict"]["summary"].lower()


def test_a_new_frame_is_no_inclusive_growth(perfq, workshop, tmp_path):
    result, done = gate(perfq, workshop, tmp_path, {PARSE: 900}, {("main", "grown", "parse"): 900},
                        "--children")
    assert grown(result)["moved"] and done.returncode == 0


def test_a_new_call_is_not_hidden_by_a_like_gain_under_main(perfq, workshop, tmp_path):
    _, done = gate(perfq, workshop, tmp_path, {("main", "sort"): 1500},
                   {("main", "sort"): 800, ("main", "print", "grown"): 600})
    assert done.returncode == 1


def test_a_split_function_takes_its_calls_along(perfq, workshop, tmp_path):
    result, done = gate(perfq, workshop, tmp_path, {PARSE: 700, (*PARSE, "lex"): 2000},
                        {PARSE: 100, (*PARSE, "lex"): 1000, (*PARSE, "grown"): 600,
                         (*PARSE, "grown", "lex"): 1000})
    assert grown(result)["moved"] and done.returncode == 0


@pytest.mark.parametrize("seed", range(8))
def test_moving_work_passes_and_adding_work_trips_in_any_tree(perfq, workshop, tmp_path, seed):
    """One function of a random tree is split or replaced. Then that part also gets dearer."""
    chance, stacks = random.Random(seed), [("main",)]
    for number in range(8):
        stacks.append((*chance.choice(stacks), f"node{number}"))
    old = {stack: chance.randrange(50, 150) for stack in stacks}
    victim = chance.choice(stacks[1:])
    old[victim] += 800
    if seed % 2:
        target, new = (*victim, "grown"), old | {victim: old[victim] - 600, (*victim, "grown"): 600}
    else:
        *renamed, target = (tuple("grown" if name == victim[-1] else name for name in stack)
                            for stack in (*old, victim))
        new = dict(zip(renamed, old.values()))
    result, done = gate(perfq, workshop, tmp_path, old, new)
    assert grown(result)["moved"] and done.returncode == 0
    assert result["verdict"]["outcome"] not in ("slower", "faster")
    _, done = gate(perfq, workshop, tmp_path, old, new | {target: new[target] + 1500})
    assert done.returncode == 1


SOURCE = """\
#define OWN __attribute__((noipa))
volatile int sink;
OWN void load(void) { sink = 1; }
OWN void lex(void) { sink = LEX; }
OWN void WORK(void) { sink = 3; EXTRA; }
OWN void parse(void) { load(); lex(); END; }
int main(void) { parse(); return 0; }
"""


@pytest.fixture
def build(workshop, tmp_path):
    """Builds SOURCE with some of its macros, and writes a recording of it with these stacks."""
    def make(name, stacks, **macros):
        macros = {"LEX": 2, "WORK": "grown", "EXTRA": "", "END": "WORK(); sink = 4"} | macros
        (tmp_path / "app.c").write_text(SOURCE)
        recording = Recording()
        app = recording.process(100, name)
        code = app.map(workshop.compile(
            tmp_path / "app.c", output=tmp_path / name,
            flags=["-O2", "-g0", *(f"-D{key}={value}" for key, value in macros.items())]))
        for stack, count in stacks.items():
            sampled, *callers = (code[function] + 1 for function in reversed(stack))
            app.sample(sampled, callers=callers, count=count, period=PERIOD)
        return recording.write(tmp_path / f"{name}.data")

    return make


@pytest.mark.parametrize("lex, status", [(2, 0), (5, 1)], ids=["called less", "made faster"])
def test_only_the_gain_of_unchanged_code_can_have_moved(perfq, build, lex, status):
    rest = {("main",): 3000, (*PARSE, "load"): 500}
    perfq.run("diff", build("old", rest | {(*PARSE, "lex"): 900, (*PARSE, "grown"): 100}),
              build("new", rest | {(*PARSE, "lex"): 200, (*PARSE, "grown"): 800}, LEX=lex),
              "--fail-above", "5", status=status)


def test_a_replaced_tail_call_passes(perfq, build):
    rest = {("main",): 1000, (*PARSE, "load"): 1000}
    jumping = build("old", rest | {("main", "former"): 900}, WORK="former", END="WORK()",
                    EXTRA="sink = 9")
    calling = build("new", rest | {(*PARSE, "grown"): 900})
    for sides in (jumping, calling), (calling, jumping):
        assert perfq.json("diff", *sides, "--fail-above", "5")["verdict"]["moved"] == 1


def test_programs_of_unlike_names_pair_when_only_main_is_hot(perfq, build):
    sides = build("old", {("main",): 900}), build("new", {("main",): 900}, LEX=5)
    result = perfq.json("diff", *sides, "--fail-above", "5")
    assert [row["symbol"] for row in result["rows"]] == ["main"]
