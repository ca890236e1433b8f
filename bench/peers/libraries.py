"""Finds each library, links the timed loop against it, and says how its ranks are started."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .tools import CACHE, REPOSITORY, CompareError, run, script_function

SOURCES = Path(__file__).parent
CONDA_PACKAGES = ["openmpi=5", "ucx", "ucc"]

# Gloo's sum is a template that is compiled here, and -O3 vectorises it. The guest has AVX2 at most.
GLOO_OPTIMISATION = ["-O3", "-mavx2"] if " avx2" in Path("/proc/cpuinfo").read_text() else ["-O3"]


@dataclass(frozen=True)
class Library:
    launchers: Callable[
        [int], list[list[str]]
    ]  # Given the ranks. All run at once, each followed by the program.
    program: str
    version: str


@dataclass(frozen=True)
class Builder:
    folder: Path
    build: Path | None
    peers: Path | None
    loop: str = "loop"  # The source file that has main.

    def prepare(self, name: str) -> Library:
        return {"plait": self.plait, "mpi": self.mpi, "gloo": self.gloo, "limit": self.limit}[name]()

    def link(self, compiler: str, source: str, *options: str) -> str:
        shared = [self.folder / f"{self.loop}.o", self.folder / "values.o"]
        program = self.folder / Path(source).stem
        for file in shared:
            if not file.exists():
                run("gcc", "-std=c11", "-O2", "-D_GNU_SOURCE", "-c", SOURCES / f"{file.stem}.c", "-o", file)
        run(compiler, "-O2", "-pthread", *shared, SOURCES / source, *options, "-o", program)
        return str(program)

    def plait(self) -> Library:
        build = self.build or build_plait()
        command = build / "tools/plait"
        if not command.exists() or not (build / "libplait.so").exists():
            raise CompareError(f"--build takes a folder that has libplait.so and tools/plait, not {build}.")

        program = self.link("gcc", "plait.c", f"-I{REPOSITORY}/include", *link_options(build, "plait"))
        version = run(command, "--version").strip()
        return Library(lambda ranks: [[str(command), "run", "-n", str(ranks)]], program, version)

    def mpi(self) -> Library:
        prefix = self.peers or install_peers()
        if not (prefix / "bin/mpirun").exists():
            raise CompareError(f"--peers takes a prefix that has bin/mpirun, not {prefix}.")

        program = self.link("gcc", "mpi.c", f"-I{prefix}/include", *link_options(prefix / "lib", "mpi"))
        launcher = [str(prefix / "bin/mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
        versions = [
            " ".join(record.name.split("-")[:2])
            for name in ("openmpi", "ucx", "ucc")
            for record in prefix.glob(f"conda-meta/{name}-[0-9]*.json")
        ]
        version = ", ".join(versions) or run(launcher[0], "--version").splitlines()[0]
        return Library(lambda ranks: [[*launcher, "-n", str(ranks)]], program, version)

    def gloo(self) -> Library:
        program = self.link("g++", "gloo.cc", "-std=c++17", *GLOO_OPTIMISATION, "-lgloo")
        version = run("dpkg-query", "-W", "-f", "gloo ${Version}", "libgloo-dev")
        return Library(
            lambda ranks: [["env", f"COMPARE_RANK={rank}"] for rank in range(ranks)], program, version
        )

    def limit(self) -> Library:
        program = self.link("gcc", "limit.c", "-O3", "-march=native")
        return Library(lambda _ranks: [[]], program, f"gcc {run('gcc', '-dumpfullversion').strip()}")


def link_options(folder: Path, name: str) -> list[str]:
    return [f"-L{folder}", f"-Wl,-rpath,{folder}", f"-l{name}"]


def build_plait() -> Path:
    folder = REPOSITORY / "build-compare"
    script_function("install_packages", "build")
    script_function("configure", folder)
    script_function("build", folder)
    return folder


def install_peers() -> Path:
    prefix = CACHE / "peers"
    if not (prefix / "complete").exists():
        if not shutil.which("micromamba"):
            raise CompareError(
                "Open MPI 5, UCX and UCC come from conda-forge. Install micromamba, name a prefix that has "
                "them with --peers, or leave them out with --programs."
            )
        shutil.rmtree(prefix, ignore_errors=True)
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--quiet", "--yes", "--prefix", prefix, *channel, *CONDA_PACKAGES)
        (prefix / "complete").touch()
    return prefix
