"""What a recording of `perfq record` holds, and what it must not."""
import pytest

from support import warning_codes

TOKEN = "s3cr3t!!"


@pytest.fixture
def record_secret(perfq, workshop, tmp_path):
    def record(*options):
        app = workshop.compile("keeps_a_secret.c", flags=["-fomit-frame-pointer"])
        perfq.run("record", *options, "--", app, env={"TOKEN": TOKEN})
        return tmp_path / "perf.data"
    return record


def test_stacks_are_whole_for_perf_too_and_hold_no_memory(record_secret, system_perf):
    data = record_secret()
    assert TOKEN.encode() not in data.read_bytes()
    stacks = [[frame.symbol for frame in sample.frames] for sample in system_perf.script(data)
              if sample.event.startswith("cpu-clock")]
    in_spin = [stack for stack in stacks if stack[:1] == ["spin"]]
    assert in_spin and all(stack[1] == "main" and stack[-1] == "_start" for stack in in_spin)


def test_a_walk_by_frame_pointers_leaves_no_memory_either(record_secret):
    assert TOKEN.encode() not in record_secret("-g").read_bytes()


def test_only_a_raw_recording_holds_the_stack(record_secret):
    assert TOKEN.encode() in record_secret("--raw").read_bytes()


def test_a_recording_that_perf_writes_itself_copies_no_stack(perfq):
    for _ in range(2):
        done = perfq.run("record", "--threads", "true")
    assert "dwarf" not in done.stderr and "--raw" in done.stderr


def test_the_kernels_names_are_in_the_file(perfq, tmp_path):
    perfq.run("record", "dd", "if=/dev/zero", "of=zeros", "bs=1M", "count=50")
    result = perfq.json("report")
    names = [row["symbol"] for row in result["rows"] if row["dso"].startswith("[kernel")]
    if not names:
        pytest.skip("this user may not sample the kernel")
    assert f" {names[0]}\t".encode() in (tmp_path / "perf.data").read_bytes()
    assert "missing-binary" not in warning_codes(result)
