"""Edits on none of the stacks that grew: they steer a condition, or change a declaration."""
import pytest

FILES = {
    "pool.h": """#define SMALL 64 /*@small*/
#define SPARE 32 /*@spare*/
enum {
    RETRIES = 2, /*@retries*/
};
struct pool {
    int spare;
    int dirty;
    int weight; /*@weight*/
};
""",
    "pool.c": """#include "pool.h"
static int fits(int size)
{
    return size < 100; /*@fits*/
}

static int sum(const struct pool *pool) /*@heading*/
{
    return 1;
}

void pool_open(struct pool *pool)
{
    pool->spare = SPARE;
    pool->dirty = 0; /*@clean*/
}

int pool_take(struct pool *pool, int size)
{
    int work = size * 3; /*@start*/
    if (size > SMALL) {
        work += 1; /*@large*/
    }
    if (size > pool->spare) {
        work += 2; /*@grow*/
    }
    if (!fits(size)) {
        work += 3; /*@spill*/
    }
    if (pool->dirty) {
        work += 4; /*@flush*/
    }
    for (int i = 0; i < RETRIES; i++) {
        work += 5; /*@retry*/
    }
    work += sum(pool); /*@sum*/
    return work / pool->weight; /*@divide*/
}
""",
    "app.c": """#include "pool.h"
void pool_open(struct pool *pool);
int pool_take(struct pool *pool, int size);
int main(int argc, char **argv)
{
    struct pool pool;
    pool_open(&pool); /*@open*/
    return pool_take(&pool, argc); /*@take*/
}
"""}
USUAL = {"open;clean": 20, **{f"take;{mark}": 80 for mark in (
    "start", "large", "grow", "spill", "flush", "retry", "sum", "divide")}}
# By the mark of the edit: the edit, the line that it makes dearer, and how strong the evidence is.
EDITS = {
    "small": ({"SMALL 64": "SMALL 4"}, "large", "strong"),
    "spare": ({"SPARE 32": "SPARE 1"}, "grow", "strong"),
    "retries": ({"RETRIES = 2": "RETRIES = 20"}, "retry", "strong"),
    "fits": ({"size < 100": "size < 10"}, "spill", "weak"),
    "clean": ({"dirty = 0": "dirty = 1"}, "flush", "weak"),
    "heading": ({"sum(const struct pool *pool)": "sum(const struct pool *pool, ...)"}, "sum",
                "weak"),
}


@pytest.mark.parametrize("guilty", EDITS)
def test_the_line_that_grew_picks_its_edit_from_all(pair, guilty):
    builds = pair(FILES, {old: new for edit, _, _ in EDITS.values() for old, new in edit.items()})
    _, victim, strength = EDITS[guilty]
    cause, = builds.explain(USUAL, {**USUAL, f"take;{victim}": 800})["causes"]
    assert builds.is_at(cause, guilty) and builds.is_at(cause["via"], victim)
    assert cause["strength"] == strength


def test_a_retyped_member_does_not_steer_a_condition(pair):
    builds = pair(FILES, {"int dirty": "char dirty", "dirty = 0": "dirty = 1"})
    cause, = builds.explain(USUAL, {**USUAL, "take;flush": 800})["causes"]
    assert builds.is_at(cause, "clean")


def test_a_line_that_reads_what_an_edit_sets_is_weak_evidence(pair):
    builds = pair(FILES, {"pool->dirty = 0;": "pool->weight = 3;", "size < 100": "size < 10"})
    cause, = builds.explain(USUAL, {**USUAL, "take;divide": 800})["causes"]
    assert builds.is_at(cause, "clean") and cause["strength"] == "weak"


def test_a_short_header_pairs_though_all_of_it_changed(pair):
    files = {**FILES, "small.h": "#define SMALL 64 /*@limit*/\n",
             "pool.h": FILES["pool.h"].replace("#define SMALL 64", '#include "small.h"')}
    builds = pair(files, {"SMALL 64": "SMALL 4"})
    cause, = builds.explain(USUAL, {**USUAL, "take;large": 800})["causes"]
    assert builds.is_at(cause, "limit") and len(cause["removed"]) == len(cause["added"]) == 1


def test_a_new_definition_is_no_rival_of_the_edit_that_uses_it(pair):
    builds = pair(FILES, {"#define SPARE": "#define TWICE(x) ((x) * 2)\n#define SPARE",
                          "size * 3;": "TWICE(size);"})
    cause, = builds.explain(USUAL, {**USUAL, "take;start": 800})["causes"]
    assert builds.is_at(cause, "start") and (cause["strength"], cause["rivals"]) == ("strong", [])


def test_an_edit_that_calls_several_new_functions_is_one_cause(pair):
    helpers = "".join(f"static int {name}(int n)\n{{\n    return n * n + {n}; /*@{name}*/\n}}\n\n"
                      for n, name in enumerate(("mix", "fold")))
    builds = pair(FILES, {"static int fits(": helpers + "static int fits(",
                          "size * 3;": "mix(size) + fold(size);"})
    cause, = builds.explain(USUAL, {**USUAL, "take;start;mix": 500,
                                    "take;start;fold": 350})["causes"]
    assert builds.is_at(cause, "start")


def test_an_edit_of_a_caller_does_not_take_what_edits_below_it_explain(pair):
    builds = pair(FILES, {"pool_take(&pool, argc);": "argc ? pool_take(&pool, argc) : 0;",
                          "size * 3;": "size * size;", "work += 3;": "work *= work;",
                          "work / pool->weight": "work % pool->weight"})
    slower = {**USUAL, "take;start": 400, "take;spill": 400, "take;divide": 400}
    causes = builds.explain(USUAL, slower)["causes"]
    assert [cause["symbol"] for cause in causes] == ["pool_take"] * 3


def test_a_header_below_an_include_root_is_found_once_and_by_its_path(pair):
    files = {"include/pool/types.h": FILES["pool.h"].replace("#define SMALL 64 /*@small*/\n", ""),
             "include/pool/sizes.h": "#define SMALL 64 /*@small*/\n",
             **{f"src/{name}": FILES[name].replace(
                 '"pool.h"', '"pool/types.h"\n#include "pool/sizes.h"')
                for name in ("pool.c", "app.c")}}
    builds = pair(files, {"SMALL 64": "SMALL 4"})
    result = builds.explain(USUAL, {**USUAL, "take;large": 800})
    assert builds.is_at(result["causes"][0], "small") and result["quiet_edits"] == 0


COLLECTOR = {"app.c": """struct heap {
    int allocations;
    int live;
};
static int scan(struct heap *heap)
{
    return heap->live * 2; /*@scan*/
}

static int sweep(struct heap *heap)
{
    return heap->live * 3; /*@sweep*/
}

static int collect(struct heap *heap)
{
    int freed = scan(heap); /*@scanning*/
    return freed;
}

static int release(struct heap *heap)
{
    return sweep(heap); /*@sweeping*/
}

static void allocate(struct heap *heap)
{
    heap->live = 1; /*@allocate*/
    /*@count*/
}

int main(int argc, char **argv)
{
    struct heap heap = {argc};
    allocate(&heap); /*@allocating*/
    if (heap.allocations > 100)
        return collect(&heap) + release(&heap); /*@collect*/
    return 0;
}
"""}
COLLECTOR_EDITS = {"scan(heap); /*@scanning*/": "scan(heap) + 1; /*@scanning*/",
                   "sweep(heap); /*@sweeping*/": "sweep(heap) + 1; /*@sweeping*/"}


def collector_costs(scan, sweep):
    return {"allocating;allocate": 100, "collect;scanning;scan": scan,
            "collect;sweeping;sweep": sweep}


@pytest.mark.parametrize("count", ["++heap->allocations;", "heap->allocations <<= 1;"])
def test_an_edit_that_makes_unedited_code_run_more_is_found(pair, count):
    builds = pair(COLLECTOR, {"/*@count*/": f"{count} /*@count*/"})
    cause, = builds.explain(collector_costs(200, 60), collector_costs(1400, 420))["causes"]
    assert builds.is_at(cause, "count") and "depends on `allocations`" in cause["evidence"]


def test_edits_of_code_that_may_only_run_more_are_doubted(pair):
    builds = pair(COLLECTOR, {**COLLECTOR_EDITS, "/*@count*/": "++heap->allocations; /*@count*/"})
    causes = builds.explain(collector_costs(200, 60), collector_costs(1400, 420))["causes"]
    assert len(causes) == 2
    for cause in causes:
        assert cause["strength"] == "weak"
        assert [rival["line"] for rival in cause["rivals"]] == [builds.new.place("count")[1]]


def test_an_edit_that_steers_is_no_rival_if_the_rest_under_its_condition_kept_its_cost(pair):
    builds = pair(COLLECTOR, {**COLLECTOR_EDITS, "/*@count*/": "++heap->allocations; /*@count*/"})
    cause, = builds.explain(collector_costs(200, 60), collector_costs(1400, 60))["causes"]
    assert builds.is_at(cause, "scanning")
    assert (cause["strength"], cause["rivals"]) == ("strong", [])
