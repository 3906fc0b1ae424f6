"""`watch`: a subscriber hears of each finished recording, once it is loaded."""
import shutil

import pytest

from support import wait_until
from support.branches import Build
from support.serving import loaded_paths, small_recording


@pytest.fixture
def subscriber(perfq):
    return perfq.connect()


def next_change(subscriber):
    while not subscriber.notifications:
        assert subscriber.receive()
    message = subscriber.notifications.pop(0)
    assert message["method"] == "changed"
    return message["params"]


def test_perf_record_is_announced_when_it_is_loaded(perfq, subscriber, workshop, tmp_path):
    data = tmp_path / "perf.data"
    number = subscriber.call("watch", files=[data])["subscription"]
    for loads in (1, 2):
        workshop.record(workshop.compile("workload.c"), output=data)
        change = next_change(subscriber)
        assert str(data) in loaded_paths(perfq)
        samples = perfq.call("load", files=[data])["profiles"][0]["samples"]
        assert change == {"subscription": number, "path": str(data), "samples": samples}
        assert perfq.call("status")["loads"] == loads


def test_a_recording_that_is_a_folder(subscriber, workshop, tmp_path):
    data = tmp_path / "perf.data"
    subscriber.call("watch", files=[data])
    workshop.record(workshop.compile("workload.c"), options=["--threads"], output=data)
    change = next_change(subscriber)
    assert change["samples"] == subscriber.call("load", files=[data])["profiles"][0]["samples"] > 0


def test_what_is_old_unfinished_or_no_recording_is_not_announced(subscriber, tmp_path):
    whole = small_recording(tmp_path / "whole", 50).read_bytes()
    old, cut, text, last = (tmp_path / name for name in ("old", "cut", "text", "last"))
    small_recording(old)
    subscriber.call("watch", files=[old, cut, text, last])
    old.open("ab").close()
    cut.write_bytes(whole[:len(whole) // 2])
    text.write_text("This is not a recording. " * 10)
    for samples in (7, 8):
        small_recording(last, samples)
        assert next_change(subscriber)["samples"] == samples
    with cut.open("ab") as rest:
        rest.write(whole[len(whole) // 2:])
    assert next_change(subscriber)["samples"] == 50


def test_folders_may_come_and_go(subscriber, tmp_path):
    data = tmp_path / "build" / "runs" / "perf.data"
    subscriber.call("watch", files=[data])
    for samples in (1, 2, 3):
        data.parent.mkdir(parents=True)
        small_recording(data, samples)
        assert next_change(subscriber)["samples"] == samples
        shutil.rmtree(tmp_path / "build")


def test_renames_and_links_count(subscriber, tmp_path):
    data, target = tmp_path / "perf.data", tmp_path / "elsewhere" / "target"
    target.parent.mkdir()
    subscriber.call("watch", files=[data])
    small_recording(tmp_path / "draft", 1).rename(data)
    assert next_change(subscriber)["samples"] == 1
    data.unlink()
    data.symlink_to(small_recording(target, 2).relative_to(tmp_path))
    assert next_change(subscriber)["samples"] == 2
    small_recording(target, 3)
    assert next_change(subscriber)["samples"] == 3


def test_a_subscription_ends_alone(perfq, subscriber, tmp_path):
    data = tmp_path / "perf.data"
    ended, kept = (subscriber.call("watch", files=[data])["subscription"] for _ in range(2))
    with perfq.connect() as other:
        other.call("watch", files=[data])
        assert "no subscription" in other.error("unwatch", subscription=kept)["message"]
    subscriber.call("unwatch", subscription=ended)
    wait_until(lambda: subscriber.call("status")["clients"] == 1)
    for samples in (1, 2):
        small_recording(data, samples)
        assert next_change(subscriber) == {"subscription": kept, "path": str(data),
                                           "samples": samples}


def test_the_limit_on_watched_files_is_named(subscriber, tmp_path):
    files = [tmp_path / str(number) for number in range(256)]
    numbers = [subscriber.call("watch", files=files)["subscription"] for _ in range(16)]
    assert "4096 watched files" in subscriber.error("watch", files=files[:1])["message"]
    subscriber.call("unwatch", subscription=numbers[0])
    subscriber.call("watch", files=files)


def test_a_load_by_watch_keeps_the_sources(subscriber, tmp_path):
    build, data = Build(tmp_path / "app"), tmp_path / "perf.data"
    subscriber.call("watch", files=[data], cwd=tmp_path)
    build.record_stacks((3, ["a"])).rename(data)
    next_change(subscriber)
    (build.folder / "app.c").write_text("edited\n")
    assert "sink += 10" in str(subscriber.call("annotate", sides=[{"files": [data]}],
                                               symbol="work"))


@pytest.mark.parametrize("hangs_at", ["subscribing", "following a new link"])
def test_a_hung_mount_stops_only_those_who_need_it(cold_perfq, workshop, tmp_path, hangs_at):
    marker, link, data = tmp_path / "waiting", tmp_path / "link", tmp_path / "hung" / "perf.data"
    data.parent.mkdir()
    cold_perfq.start(preload=workshop.compile("hung_mount.c", flags=["-shared", "-fPIC"]),
                     env={"HUNG_MOUNT": str(marker)})
    stuck, other = cold_perfq.connect(), cold_perfq.connect()
    if hangs_at == "subscribing":
        number = stuck.send("watch", files=[data])
    else:
        stuck.call("watch", files=[link])
        link.symlink_to(data)
    wait_until(marker.exists, "the daemon to hang")
    other.call("watch", files=[tmp_path / "fine"])
    small_recording(tmp_path / "fine", 4)
    assert next_change(other)["samples"] == 4
    marker.unlink()
    if hangs_at == "subscribing":
        assert stuck.reply(number)["result"]["subscription"]
    small_recording(data, 5)
    assert next_change(stuck)["samples"] == 5
