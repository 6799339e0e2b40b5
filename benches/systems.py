"""The systems on which searches are timed."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

CORPUS = Path(__file__).resolve().parent.parent / "corpus"

SAFETY_ONLY = ["--no-reduce", "--find-stuck=false", "--interleave=false", "--late", "0", "--env", "bursts"]
"""The options with which `check` does what Spin does: one search, without reductions, `stuck` or challenges."""


@dataclass
class Shape:
    """A specification as text or as a folder, and how to check it."""

    source: str | Path
    flags: list[str] = field(default_factory=list)
    promela: str | None = None
    """The same system written directly in Promela. Without it, Spin gets sdlv's translation."""
    acceptance_flags: list[str] = field(default_factory=list)
    """The arguments with which Spin's verifier looks for acceptance cycles. A search for safety has none."""


def system(signals: str, processes: list[str]) -> str:
    return f"SYSTEM bench; SIGNAL {signals}; BLOCK main;\n{''.join(processes)}ENDBLOCK; ENDSYSTEM;\n"


def ring(size: int, keys: int, sums: int) -> str:
    """Each node polls the next one with a key, and answers the one before from a running sum."""

    def node(n: int) -> str:
        return f"""PROCESS node{n} (1, 1); DCL key, sum Integer := 0, got Integer;
      START; NEXTSTATE resting;
      STATE resting; INPUT NONE; OUTPUT poll{n}(key); NEXTSTATE polling;
      STATE polling;
        INPUT yes{n}; TASK key := (key + 1) MOD {keys}; NEXTSTATE resting;
        INPUT no{n}; NEXTSTATE resting;
      STATE *; INPUT poll{(n - 1) % size}(got); TASK sum := (sum + got + 1) MOD {sums};
        DECISION sum; (0): OUTPUT no{(n - 1) % size}; ELSE: OUTPUT yes{(n - 1) % size}; ENDDECISION; NEXTSTATE -;
    ENDPROCESS;\n"""

    return system(", ".join(f"poll{n}(Integer), yes{n}, no{n}" for n in range(size)), [node(n) for n in range(size)])


def ring_in_promela(size: int, keys: int, sums: int, formula: str = "") -> str:
    return f"""mtype = {{ poll, yes, no }};
chan port[{size}] = [2] of {{ mtype, byte }};
bool polling[{size}]; byte key[{size}];
active [{size}] proctype node() {{
  byte sum, got;
  d_step {{ got = 0 }};
  do
  :: d_step {{ !polling[_pid] -> port[(_pid + 1) % {size}]!poll,key[_pid]; polling[_pid] = true }}
  :: d_step {{ port[_pid]?yes,0 -> key[_pid] = (key[_pid] + 1) % {keys}; polling[_pid] = false }}
  :: d_step {{ port[_pid]?no,0 -> polling[_pid] = false }}
  :: d_step {{ port[_pid]?poll,got -> sum = (sum + got + 1) % {sums}; got = 0;
       port[(_pid + {size - 1}) % {size}]!(sum == 0 -> no : yes),0 }}
  od
}}
{formula and f"ltl wanted {{ {formula} }}"}
"""


def creation(workers: int) -> str:
    """A dispatcher makes a worker for each job. Each counts down by itself, reports, and stops."""
    dispatcher = f"""PROCESS dispatcher (1, 1); DCL busy, done Integer := 0;
      START; NEXTSTATE open;
      STATE open;
        INPUT NONE; PROVIDED busy < {workers}; CREATE worker(done); TASK busy := busy + 1; NEXTSTATE -;
        INPUT finished; TASK busy := busy - 1, done := (done + 1) MOD 3; NEXTSTATE -;
    ENDPROCESS;\n"""
    worker = f"""PROCESS worker (0, {workers}); FPAR steps Integer;
      START; NEXTSTATE working;
      STATE working;
        PROVIDED steps > 0; TASK steps := steps - 1; NEXTSTATE -;
        PROVIDED steps = 0; OUTPUT finished TO PARENT; STOP;
    ENDPROCESS;\n"""
    return system("finished", [dispatcher, worker])


def pipeline(stages: int, items: int) -> str:
    """A source lets a few numbered items at a time through a long chain of stages."""
    source = f"""PROCESS source (1, 1); DCL away, next, due, got Integer := 0;
      START; CREATE stage1; NEXTSTATE building;
      STATE building; INPUT built; NEXTSTATE feeding;
      STATE feeding;
        INPUT NONE; PROVIDED away < {items}; OUTPUT item1(next); TASK away := away + 1, next := (next + 1) MOD 8;
          NEXTSTATE -;
        INPUT item{stages}(got); CALL assert(got = due); TASK away := away - 1, due := (due + 1) MOD 8; NEXTSTATE -;
    ENDPROCESS;\n"""

    def stage(n: int) -> str:
        # Each creates the next, or the orders in which they could start would outnumber all other states.
        start = f"CREATE stage{n + 1};" if n + 1 < stages else "OUTPUT built;"
        return f"""PROCESS stage{n} (0, 1); DCL got Integer;
      START; {start} NEXTSTATE passing;
      STATE passing; INPUT item{n}(got); OUTPUT item{n + 1}(got); NEXTSTATE -;
    ENDPROCESS;\n"""

    signals = ["built", *(f"item{n + 1}(Integer)" for n in range(stages))]
    return system(", ".join(signals), [source, *map(stage, range(1, stages))])


def deep(digits: int) -> str:
    """An odometer of three wheels, of which only one turns at a time."""

    def wheel(n: int) -> str:
        return f"""PROCESS wheel{n} (1, 1); DCL digit Integer := 0;
      START; {"OUTPUT turn0 TO SELF;" if n == 0 else ""} NEXTSTATE ready;
      STATE ready; INPUT turn{n}; TASK digit := (digit + 1) MOD {digits};
        DECISION digit; (0): OUTPUT turn{(n + 1) % 3}; ELSE: OUTPUT turn0; ENDDECISION; NEXTSTATE -;
    ENDPROCESS;\n"""

    return system("turn0, turn1, turn2", [wheel(n) for n in range(3)])


def large_process(values: int) -> str:
    """One process with three counters. All of a state lies in one instance, so states share no parts."""
    process = f"""PROCESS counters (1, 1); DCL a, b, c Integer := 0;
      START; NEXTSTATE counting;
      STATE counting;
        INPUT NONE; PROVIDED a + b + c >= 0; TASK a := (a + 1) MOD {values}; NEXTSTATE -;
        INPUT NONE; PROVIDED a + b + c >= 0; TASK b := (b + 1) MOD {values}; NEXTSTATE -;
        INPUT NONE; PROVIDED a + b + c >= 0; TASK c := (c + 1) MOD {values}; NEXTSTATE -;
    ENDPROCESS;\n"""
    return system("unused", [process])


LTL_RING = (5, 3, 3)
SHAPES = {
    "small": Shape(CORPUS / "alternating-bit"),
    "ring": Shape(ring(5, 5, 6), promela=ring_in_promela(5, 5, 6)),
    "inres-gbn": Shape(CORPUS / "inres-gbn", ["--define", "window=3", "--define", "disconnects=false"]),
    "taste": Shape(CORPUS / "downlink", ["--timers", "any"]),
    "creation": Shape(creation(6)),
    "thirty": Shape(pipeline(30, 5)),
    "deep": Shape(deep(150)),
    "large-process": Shape(large_process(110)),
    "ltl": Shape(
        ring(*LTL_RING),
        ["--ltl", "[] (node0@polling -> <> node0@resting)"],
        ring_in_promela(*LTL_RING, "[] (polling[0] -> <> !polling[0])"),
        ["-a", "-f"],
    ),
    "ltl-unfair": Shape(
        ring(*LTL_RING),
        ["--unfair", "--ltl", "[] (node0.key = 2 && <> node0.key = 1 -> <> node0.key = 0)"],
        ring_in_promela(*LTL_RING, "[] ((key[0] == 2 && <> (key[0] == 1)) -> <> (key[0] == 0))"),
        ["-a"],
    ),
    "billion": Shape(ring(8, 2, 3)),
}


def write_specification(shape: Shape, folder: Path) -> None:
    """Writes the specification to `folder`. An example from the corpus comes without its LTL properties."""
    if isinstance(shape.source, str):
        (folder / "bench.pr").write_text(shape.source)
        return
    shutil.copytree(shape.source, folder, dirs_exist_ok=True)
    settings = folder / "sdlv.toml"
    settings.write_text(re.sub(r"\[property\.[^]]*\]\n(ltl|reachable) = .*", "", settings.read_text()))
