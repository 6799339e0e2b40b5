"""Valid specifications of about a given number of lines. Each shape grows another part of the text."""


def station(n: int) -> tuple[str, str]:
    """A block of two processes with data, a timer and a procedure: what the system declares for it, and its text."""
    outside = f"""\
  SIGNAL request_{n}(Sequence, Frame_{n}), confirm_{n}(Boolean);
  NEWTYPE Frame_{n} STRUCT number Sequence; kind Kind_{n}; ENDNEWTYPE;
  NEWTYPE Kind_{n} LITERALS data, ack, nak; ENDNEWTYPE;
  CHANNEL access_{n}
    FROM ENV TO station_{n} WITH request_{n};
    FROM station_{n} TO ENV WITH confirm_{n};
  ENDCHANNEL;
  BLOCK station_{n} REFERENCED;
"""
    states = "".join(
        f"""\
    STATE phase_{at};
      INPUT request_{n}(count, held);
        DECISION held!kind;
          (data): TASK count := (count + 1) MOD 8; OUTPUT relay(count); NEXTSTATE phase_{(at + 1) % 8};
          (ack): RESET (retry); NEXTSTATE -;
          ELSE: CALL give_up(count); NEXTSTATE phase_0;
        ENDDECISION;
      INPUT retry; SET (NOW + 5, retry); NEXTSTATE -;
"""
        for at in range(8)
    )
    block = f"""\
BLOCK station_{n};
  SIGNAL relay(Sequence);
  SIGNALROUTE user FROM ENV TO sender_{n} WITH request_{n}; FROM sender_{n} TO ENV WITH confirm_{n};
  SIGNALROUTE line FROM sender_{n} TO counter_{n} WITH relay;
  CONNECT access_{n} AND user;
  PROCESS counter_{n} (1, 1): Counter<relay>;
  PROCESS sender_{n} (1, 1);
    DCL count Sequence := 0, held Frame_{n};
    TIMER retry;
    PROCEDURE give_up; FPAR IN/OUT last Sequence;
      START; OUTPUT confirm_{n}(last > 3); TASK last := 0; RETURN;
    ENDPROCEDURE;
    START; SET (NOW + 5, retry); NEXTSTATE phase_0;
{states}  ENDPROCESS;
ENDBLOCK;
"""
    return outside, block


def blocks(lines: int) -> str:
    lines_of_one = "".join(station(0)).count("\n")
    parts = [station(n) for n in range(lines // lines_of_one + 1)]
    return f"""\
SYSTEM large;
  SYNTYPE Sequence = Integer CONSTANTS 0 : 7 ENDSYNTYPE;
  PROCESS TYPE Counter <SIGNAL seen(Sequence)>;
    DCL last Sequence;
    START; NEXTSTATE idle;
    STATE idle; INPUT seen(last); NEXTSTATE -;
  ENDPROCESS TYPE;
{"".join(declarations for declarations, _ in parts)}ENDSYSTEM;
{"".join(block for _, block in parts)}"""


def one_process(lines: int) -> str:
    count = lines // 8 + 1
    numbers = range(count)
    signals = "".join(f"  SIGNAL go_{n}(Integer);\n" for n in numbers)
    listed = ",\n".join(f"    go_{n}" for n in numbers)
    variables = "".join(f"    DCL value_{n} Integer := 0;\n" for n in numbers)
    states = "".join(
        f"""\
    STATE state_{n};
      INPUT go_{n}(value_{n});
        DECISION value_{n} > {n};
          (True): OUTPUT done(value_{n} + 1); NEXTSTATE state_{(n + 1) % count};
          (False): NEXTSTATE -; ENDDECISION;
"""
        for n in numbers
    )
    return f"""\
SYSTEM large;
  SIGNAL done(Integer);
{signals}  CHANNEL access FROM b TO ENV WITH done; FROM ENV TO b WITH
{listed};
  ENDCHANNEL;
  BLOCK b; PROCESS p (1, 1);
{variables}    START; NEXTSTATE state_0;
{states}  ENDPROCESS; ENDBLOCK;
ENDSYSTEM;
"""


def one_block(lines: int) -> str:
    count = lines // 12 + 1
    processes = "".join(
        f"""\
  SIGNAL token_{n}(Natural);
  SIGNALROUTE ring_{n} FROM node_{n} TO node_{(n + 1) % count} WITH token_{(n + 1) % count};
  PROCESS node_{n} (1, 1);
    DCL laps Natural := 0;
    START; NEXTSTATE idle;
    STATE idle;
      INPUT token_{n}(laps);
        MACRO count_lap(laps);
        OUTPUT token_{(n + 1) % count}(next(laps));
        NEXTSTATE -;
    ENDSTATE;
  ENDPROCESS;
"""
        for n in range(count)
    )
    return f"""\
PACKAGE sums;
  NEWTYPE Laps OPERATORS next: Natural -> Natural; AXIOMS next(n) == (n + 1) MOD 4; ENDNEWTYPE;
ENDPACKAGE;
USE sums;
SYSTEM large; BLOCK b;
  MACRODEFINITION count_lap FPAR n; TASK n := n + 1; ENDMACRO;
{processes}ENDBLOCK; ENDSYSTEM;
"""


SHAPES = {"blocks": blocks, "one-process": one_process, "one-block": one_block}
