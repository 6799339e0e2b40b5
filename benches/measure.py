"""Runs a program, and measures its time and memory. Needs GNU time."""

import os
import resource
import shlex
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

CAP_BYTES = 4 << 30
CAP_PROCESSOR_SECONDS = 30
CAP_CLOCK_SECONDS = 4 * CAP_PROCESSOR_SECONDS

Command = Sequence[str | Path]

Files = Mapping[str, str | int]
"""By its name, the text of each file, or the size in bytes of one that holds only zeros."""


@dataclass
class Run:
    """What a program printed, and what it cost. An exit status of sdlv above 3 is a crash, or a cap that was met."""

    status: int
    output: str
    clock_seconds: float
    processor_seconds: float
    peak_bytes: int

    @property
    def megabytes(self) -> int:
        return self.peak_bytes >> 20


def set_caps() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_PROCESSOR_SECONDS, CAP_PROCESSOR_SECONDS))


def measure(command: Command, folder: Path | None = None, *, capped: bool = False) -> Run:
    """Runs `command` in `folder`. A capped run is expected to fail, so its output includes standard error."""
    with tempfile.NamedTemporaryFile("r") as peak_kilobytes:
        # The peak of a direct child would include the memory of Python, so GNU time stands between.
        wrapper = ["time", "--quiet", "--output", peak_kilobytes.name, "--format", "%M"]
        if capped:
            wrapper += ["timeout", str(CAP_CLOCK_SECONDS)]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        started = time.perf_counter()
        done = subprocess.run(
            [*wrapper, *command],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if capped else None,
            preexec_fn=set_caps if capped else None,
            text=True,
            check=False,
        )
        clock = time.perf_counter() - started
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Run(done.returncode, done.stdout, clock, processor, int(peak_kilobytes.read()) * 1024)


def measure_on_files(sdlv: str, arguments: str, files: Files) -> Run:
    """Writes `files` to a temporary folder, and runs sdlv there under the caps."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            path = Path(scratch, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content)
            else:
                path.touch()
                os.truncate(path, content)
        return measure([os.path.abspath(sdlv), *shlex.split(arguments)], Path(scratch), capped=True)
