"""Small pieces of SDL, ASN.1, Z.120 and `.aut`, of which the benchmarks make large inputs."""


def each(count: int, text: str, between: str = "\n") -> str:
    """Repeats `text` for each n below `count`, with n in place of `$` and n + 1 in place of `§`."""
    return between.join(text.replace("$", str(n)).replace("§", str(n + 1)) for n in range(count))


def system(definitions: str = "", body: str = "START; STOP;") -> str:
    """A system with one process."""
    return f"SYSTEM s;\n{definitions}\nBLOCK b; PROCESS p (1, 1);\n{body}\nENDPROCESS; ENDBLOCK; ENDSYSTEM;\n"


def opengeode(body: str = "start; nextstate idle; state idle; endstate;") -> str:
    """A model of OpenGEODE with the types of `a.asn`."""
    return f"system s; use a comment 'a.asn'; block b; process p;\n{body}\nendprocess; endblock; endsystem;\n"


def asn1_module(types: str) -> str:
    return f"A DEFINITIONS ::= BEGIN\n{types}\nEND\n"


def chart(events: str) -> str:
    """A chart with the instances `x` and `y`."""
    return f"msc a; x: instance; y: instance;\n{events}\nendmsc;\n"


def aut_ring(states: int) -> str:
    """An `.aut` file with an input, an output and a hidden step in turn."""
    labels = ["?ask", "!answer", "i"]
    edges = "".join(f'({n}, "{labels[n % 3]}", {(n + 1) % states})\n' for n in range(states))
    return f"des (0, {states}, {states})\n{edges}"
