"""The experiments of `perfq compare`.

The programs spin until their own CPU time has grown by a set amount, and the slow ones take several
times as long, so neither sampling nor a busy machine can change an answer.
"""
import signal
from pathlib import Path

from support import TIMEOUT, schema, wait_until

BUILD = "cc -O1 *.c -o app"
APP = """\
#include <stdio.h>
#include <time.h>

#define SPIN(milliseconds) \\
    for (clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;) \\
        for (volatile int i = 0; i < 50000; i++)

int rounds(void), check(void);

__attribute__((noinline)) static void steady(void)
{
    SPIN(30);
}

__attribute__((noinline)) static void work(int count)
{
    SPIN(count);
}

int main(void)
{
    steady();
    work(rounds());
    return printf("%d\\n", check()) < 0;
}
"""
PLAN = """\
int rounds(void)
{
    return 10;
}



int check(void)
{
    return rounds() / 10;
}
"""
OTHERS = 10


def replace(project, name, old, new):
    path = project.folder / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def start(project, plan=PLAN):
    (project.folder / "app.c").write_text(APP)
    (project.folder / "plan.c").write_text(plan)
    (project.folder / "other.c").write_text(
        "".join(f"int other_{k}(int x)\n{{\n    return x + {k};\n}}\n\n" for k in range(OTHERS)))
    return project.commit("Plan the work")


def tidy(project, numbers):
    for k in numbers:
        replace(project, "other.c", f"x + {k};", f"x * {k};")
        project.commit(f"Tidy {k}")


def arguments(project, before, *options, build=BUILD):
    return ("compare", "-o", project.temp, "--before", before, "--build", build, *options, "--",
            "./app")


def compare(perfq, project, before, *options):
    done = perfq.run(*arguments(project, before, "--json", *options), timeout=5 * TIMEOUT)
    return schema.validate("explain", schema.parse(done.stdout))


def proven(result):
    return [cause for cause in result["causes"] if cause.get("proof", {}).get("status") == "proven"]


def sides(project):
    return *sorted(project.temp.glob("old-*")), "--vs", *sorted(project.temp.glob("new-*"))


def test_a_far_edit_is_proven_through_a_merge_and_the_proof_follows_the_files(perfq, project):
    first = start(project, PLAN.replace("rounds() / 10", "1"))
    tidy(project, range(3))
    project.git("switch", "-c", "branch")
    replace(project, "plan.c", "return 1;", "return 1 +;")
    project.commit("Break the build")
    replace(project, "plan.c", "return 1 +;", "return 1;")
    project.commit("Mend the build")
    replace(project, "plan.c", "return 10;", "return 150;")
    guilty = project.commit("Plan more")
    project.git("switch", "main")
    tidy(project, range(3, 6))
    project.git("merge", "--no-edit", "branch")
    tidy(project, range(6, OTHERS))
    replace(project, "app.c", "SPIN(count);", "SPIN(count + 0);")
    result = compare(perfq, project, first)
    cause, = proven(result)
    assert cause == result["causes"][0] and cause["commit"] == guilty
    assert (Path(cause["file"]), cause["line"]) == (project.folder / "plan.c", 3)
    assert cause["proof"]["scope"] == "hunk" and cause["proof"]["recovered"] > 0.5
    assert "confirmed" in [experiment["outcome"] for experiment in result["experiments"]]
    assert not [other for other in result["causes"][1:]
                if other["change"] > cause["change"] / 2]

    perfq.stop()
    assert proven(perfq.json("explain", *sides(project))) == [cause]
    assert "+    return 10;" in perfq.run("explain", "--format", "markdown", *sides(project)).stdout
    assert ", proven: " in perfq.run("explain", "--format", "quickfix", *sides(project)).stdout
    assert "Proven: plan.c:3" in perfq.run("export", "--format", "html", *sides(project)).stdout
    assert not proven(perfq.json("explain", *project.temp.glob("new-*"), "--vs",
                                 *project.temp.glob("old-*")))
    project.git("apply", cause["proof"]["patch_file"])
    assert "return 10;" in (project.folder / "plan.c").read_text()


def test_a_data_file_is_proven_when_the_old_side_is_the_later_one(perfq, project):
    (project.folder / "rounds.conf").write_text("150\n")
    first = start(project, "#include <stdio.h>\nint check(void) { return 1; }\nint rounds(void)\n"
                           '{\n    int n;\n    return fscanf(fopen("rounds.conf", "r"), "%d", &n) '
                           "? n : 0;\n}\n")
    (project.folder / "rounds.conf").write_text("10\n")
    mend = project.commit("Do less")
    tidy(project, range(2))
    cause, = proven(compare(perfq, project, "HEAD", "--after", first))
    assert (cause["kind"], Path(cause["file"]).name) == ("file", "rounds.conf")
    assert cause["commit"] == mend and cause["undone"]


def test_a_hybrid_that_prints_something_else_is_no_proof(perfq, project):
    start(project)
    replace(project, "plan.c", "return 10;", "return 150;")
    replace(project, "plan.c", "/ 10", "/ 150")
    result = compare(perfq, project, "HEAD")
    cause, = proven(result)
    assert cause["proof"]["scope"] == "hunks" and cause["commit"] is None
    assert sorted(place["line"] for place in [cause, *cause["also"]]) == [3, 10]
    assert "other-output" in [experiment["outcome"] for experiment in result["experiments"]]


def test_without_experiments_nothing_is_called_proven(perfq, project):
    start(project)
    replace(project, "app.c", "SPIN(count);", "SPIN(15 * count);")
    result = compare(perfq, project, "HEAD", "--no-prove")
    assert result["verdict"]["outcome"] == "slower" and "experiments" not in result
    assert not [cause for cause in result["causes"] if "proof" in cause]


def test_an_interruption_reports_what_is_known(perfq, project):
    start(project)
    replace(project, "app.c", "SPIN(count);", "SPIN(15 * count);")
    count = project.temp / "builds"
    build = f"echo >>{count}; test $(wc -l <{count}) -lt 3 || sleep 600; {BUILD}"
    with perfq.popen(*arguments(project, "HEAD", "--json", build=build)) as client:
        wait_until(lambda: count.exists() and count.read_text() == 3 * "\n", "an experiment")
        client.send_signal(signal.SIGINT)
        result = schema.validate("explain", schema.parse(client.communicate(timeout=TIMEOUT)[0]))
    assert client.returncode == 0 and result["verdict"]["outcome"] == "slower"
    assert [experiment["outcome"] for experiment in result["experiments"]] == ["interrupted"]
    assert result["causes"][0]["proof"]["status"] == "untested"
    assert "interrupted" in result["causes"][0]["proof"]["reason"]


def test_the_experiments_on_a_suite_say_which_benchmark_they_are_for(perfq, project):
    """The figures are printed, and so are the same in every run."""
    script = ("i=0; while [ $i -lt 20000 ]; do i=$((i+1)); done; . ./costs.sh\n"
              "echo one took $one ms; echo two took $two ms\n")
    (project.folder / "bench.sh").write_text(script)
    (project.folder / "costs.sh").write_text("one=100 two=200\n")
    project.commit("Add benchmarks")
    (project.folder / "costs.sh").write_text("one=10000 two=20000\n")
    done = perfq.run("compare", "--max-runs", "2", "--before", "HEAD",
                     "--cost", r"(?<name>\w+) took (?<value>\d+)", "--", "sh", "bench.sh")
    for name in "one", "two":
        assert f", for {name}: " in done.stderr
