"""Fetches and records programs with large binaries, and a second release of SQLite."""
import re
import tempfile
from pathlib import Path

import programs
import recordings
from places import WORKLOADS, Failure, output, say
from programs import PROGRAMS
from recordings import NEW, OLD, record

RUST = {OLD: "1.95.0", NEW: "1.96.0"}
BETTER_SQLITE = {OLD: "11", NEW: "12"}
# A tool of Ceph's, its library with the debug information, and the libraries that those load.
CEPH_PACKAGES = ["ceph-base", "librados2", "librados2-dbg", "libboost-iostreams1.74.0",
                 "libboost-thread1.74.0", "libfmt9", "libibverbs1", "librdmacm1", "libnl-3-200",
                 "libnl-route-3-200"]


def rustc(version: str) -> Path:
    """It has symbols and no DWARF. It comes without a linker, which a library does not need."""
    folder = PROGRAMS / f"rust-{version}"
    if not (folder / "bin" / "rustc").exists():
        say(f"fetching rust {version} from conda-forge")
        output(["micromamba", "create", "-q", "-y", "-p", folder, "--override-channels",
                "-c", "conda-forge", "--no-deps", f"rust={version}",
                f"rust-std-x86_64-unknown-linux-gnu={version}"])
    return folder / "bin" / "rustc"


def debian_packages(name: str, packages: list[str]) -> Path:
    """The root of the unpacked packages. None is installed."""
    folder = PROGRAMS / name
    if not folder.exists():
        say(f"fetching {name} with apt")
        PROGRAMS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=PROGRAMS) as temporary:
            scratch = Path(temporary)
            output(["apt-get", "download", *packages], scratch)
            for package in scratch.glob("*.deb"):
                output(["dpkg", "-x", package, scratch / "root"])
            (scratch / "root").rename(folder)
    return folder


def put_debug_file_beside(library: Path, root: Path) -> None:
    """Both perf and perfq look for it there."""
    facts = output(["readelf", "-n", "-p", ".gnu_debuglink", library])
    link, build_id = re.search(r"\w+\.debug\w*", facts), re.search(r"ID: (\w\w)(\w+)", facts)
    if not link or not build_id:
        raise Failure(f"{library} names no debug file")
    if not (library.parent / link[0]).exists():
        (root / f"usr/lib/debug/.build-id/{build_id[1]}/{build_id[2]}.debug").rename(
            library.parent / link[0])


def ceph() -> Path:
    root = debian_packages("ceph", CEPH_PACKAGES)
    put_debug_file_beside(next(root.glob("usr/lib/*/ceph/libceph-common.so.2")), root)
    return root


def java(side: str) -> Path:
    """Debian offers two builds of OpenJDK while a security update is ahead of its release."""
    offers = output(["apt-cache", "madison", "openjdk-17-dbg"]).splitlines()
    versions = list(dict.fromkeys(offer.split("|")[1].strip() for offer in offers))
    if len(versions) < 2:
        raise Failure("apt does not offer two versions of openjdk-17-dbg")
    version = versions[0 if side == NEW else -1]
    root = debian_packages(f"openjdk-{version}",
                           [f"openjdk-17-{part}={version}" for part in ("jre-headless", "dbg")])
    home = next(root.glob("usr/lib/jvm/java-17-openjdk-*"))
    for link in [path for path in home.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_relative_to("/etc"):
            link.unlink()
            link.symlink_to(root / target.relative_to("/"))
    put_debug_file_beside(home / "lib/server/libjvm.so", root)
    return home / "bin/java"


def record_rustc(path: Path, side: str) -> None:
    root = debian_packages("regex-syntax", ["librust-regex-syntax-dev"])
    crate = next(root.glob("usr/share/cargo/registry/regex-syntax-*"))
    with tempfile.TemporaryDirectory() as scratch:
        record(path, 15_000, ["-g"],
               [rustc(RUST[side]), "-O", "--edition", "2018", "--crate-type", "lib", "--crate-name",
                "regex_syntax", "--cap-lints", "allow", "--out-dir", scratch, crate / "src/lib.rs"])


def record_ceph(path: Path, _: str) -> None:
    """Both sides run one build, which places objects in a made-up cluster."""
    root = ceph()
    libraries = ":".join(str(folder) for pattern in ("usr/lib/*-linux-*/ceph", "**/lib/*-linux-*")
                         for folder in root.glob(pattern))
    tool = ["env", f"LD_LIBRARY_PATH={libraries}", str(root / "usr/bin/osdmaptool")]
    with tempfile.TemporaryDirectory() as scratch:
        cluster = Path(scratch, "map")
        output([*tool, "--createsimple", "256", "--with-default-pool", "--pg-bits", "9", cluster])
        record(path, 15_000, ["-g"],
               [*tool, cluster, "--mark-up-in", "--test-map-pgs-dump-all", "--upmap",
                Path(scratch, "upmap")])


def record_jvm(path: Path, side: str) -> None:
    """Every method is optimised before it runs, so the time goes to the JVM's own compiler."""
    record(path, 15_000, ["-g"],
           [java(side), "-Xcomp", "-XX:-TieredCompilation", "-m",
            "jdk.compiler/com.sun.tools.javac.Main", "--help"])


def sqlite_release(side: str) -> tuple[Path, Path]:
    """Our SQL runner with one release of SQLite, and the folder of that release's source."""
    source = programs.npm_package("better-sqlite3", BETTER_SQLITE[side]) / "deps" / "sqlite3"
    if side == NEW:
        return programs.sqlite("O2"), source
    return programs.sql_runner(PROGRAMS / "O2-earlier", "O2", source / "sqlite3.c"), source


def record_release(path: Path, side: str) -> None:
    record(path, 20_000, ["-g"], [sqlite_release(side)[0], WORKLOADS / "shop.sql", "6"])


RECORDERS = {"rustc": record_rustc, "ceph": record_ceph, "jvm": record_jvm,
             "releases": record_release}


def pair(name: str) -> recordings.Pair:
    return recordings.pair(name, RECORDERS[name])


def later_pair(name: str) -> recordings.Pair:
    """Other runs of the same programs."""
    return recordings.pair(f"{name}-later", RECORDERS[name])
