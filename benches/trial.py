"""Runs sdlv on generated files under a cap on memory and time, and writes the texts that the benchmarks share."""

import os
import resource
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

MEGABYTES = 4096
SECONDS = 30


@dataclass
class Trial:
    """An exit status above 3 is a crash, or a cap that was met."""

    status: int
    said: str
    seconds: float
    megabytes: int


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEGABYTES << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)


def run(sdlv: str, command: str, files: dict[str, str | int]) -> Trial:
    """A file is its text, or a size in bytes. The seconds are the processor's."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in files.items():
            Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
            with Path(scratch, name).open("w") as file:
                file.truncate(content) if isinstance(content, int) else file.write(content)
        # A child of Python would count Python's memory as its own, so GNU time stands between.
        timed = ["time", "-qo", "cost", "-f", "%U %S %M", "timeout", str(4 * SECONDS), os.path.abspath(sdlv)]
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(timed + shlex.split(command), cwd=scratch, preexec_fn=cap, check=False, **output)
        user, kernel, kilobytes = Path(scratch, "cost").read_text().split()
    return Trial(done.returncode, done.stdout, float(user) + float(kernel), int(kilobytes) // 1024)


def each(count: int, text: str, between: str = "\n") -> str:
    """`text` for each number, which stands as `$`, with the next one as `§`."""
    return between.join(text.replace("$", str(n)).replace("§", str(n + 1)) for n in range(count))


def system(definitions: str = "", body: str = "START; STOP;") -> str:
    return f"SYSTEM s;\n{definitions}\nBLOCK b; PROCESS p (1, 1);\n{body}\nENDPROCESS; ENDBLOCK; ENDSYSTEM;\n"


def geode(body: str = "start; nextstate idle; state idle; endstate;") -> str:
    """A model of OpenGEODE with the types of `a.asn`."""
    return f"system s; use a comment 'a.asn'; block b; process p;\n{body}\nendprocess; endblock; endsystem;\n"


def module(types: str) -> str:
    return f"A DEFINITIONS ::= BEGIN\n{types}\nEND\n"


def chart(events: str) -> str:
    return f"msc a; x: instance; y: instance;\n{events}\nendmsc;\n"


def ring(states: int) -> str:
    """An `.aut` file with an input, an output and a hidden step in turn."""
    labels = ["?ask", "!answer", "i"]
    edges = "".join(f'({n}, "{labels[n % 3]}", {(n + 1) % states})\n' for n in range(states))
    return f"des (0, {states}, {states})\n{edges}"
