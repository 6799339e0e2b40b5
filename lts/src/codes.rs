//! The codes of the diagnostics about `.aut` files and formulas.

common::codes! {
    AUT = Error "aut" {
        summary: "An `.aut` file is malformed, or does not fit its header.",
        explanation: "The first line is `des (FIRST, TRANSITIONS, STATES)`, and each further one is \
            `(FROM, \"LABEL\", TO)`. States are numbered from 0. A file with fewer transitions than it announces \
            has probably been cut short.",
        example: "sdlv lts a.aut --format json\n/* a.aut */\ndes (0, 2, 2)\n(0, \"?coin\", 1)",
        cure: "Correct the marked line, or write the file again.",
    }
    MCL_FORMULA = Error "mcl-formula" {
        summary: "A formula is no valid MCL, or one of its expressions has no value.",
        explanation: "Names must be declared and types must fit. The variable of a fixed point stands under an even \
            number of negations. A least and a greatest fixed point depend on each other only as in `< R > @`. \
            While the formula is checked, a nat must not fall below 0, nor a divisor be 0.",
        example: "sdlv check spec.pr --mcl a.mcl\n/* a.mcl */\nmu X . not X",
        cure: "Correct the marked place. `docs/mcl.md` has the language.",
    }
    MCL_DOUBT = Warning "mcl-doubt" {
        summary: "A part of a formula probably does not mean what was intended.",
        explanation: "A pattern that matches no label makes `[ R ] false` true for no good reason. Only signals from \
            and to the environment are labels, and a pattern must account for all their values. And `mu`, `nu`, \
            `exists` and `forall` bind more tightly than `and` and `or`.",
        example: "sdlv check spec.pr --mcl a.mcl\n/* a.mcl */\n[ true* . glow ] false",
        cure: "Write `{ glow ... }` for a signal with any values. Put the body of a fixed point in parentheses.",
    }
}
