//! The codes for what is legal enough to check, but probably a mistake.

common::codes! {
    OVERLAPPING_ANSWERS = Warning "overlapping-answers" {
        summary: "Two answers of a decision hold for the same value.",
        explanation: "Z.100 forbids this, and a code generator takes whichever it tests first. sdlv takes each \
            branch that fits. An ALTERNATIVE keeps the first.",
        example: "SYSTEM s; BLOCK b; PROCESS p (1, 1);\n  DCL n Integer := 0;\n  \
            START; DECISION n; (<= 0): STOP; (>= 0): STOP; ENDDECISION;\nENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Narrow one of the answers, or write ELSE.",
    }
    CONNECT_MISMATCH = Warning "connect-mismatch" {
        summary: "The two sides of a CONNECT carry different signals.",
        explanation: "In each direction, the paths outside and those inside must carry the same signals. One that \
            only one side lists cannot pass the border there.",
        example: "SYSTEM s; SIGNAL on, off;\n  CHANNEL c FROM ENV TO b WITH on, off; ENDCHANNEL;\n  BLOCK b;\n    \
            SIGNALROUTE r FROM ENV TO p WITH on;\n    CONNECT c AND r;\n    \
            PROCESS p (1, 1); START; STOP; ENDPROCESS;\n  ENDBLOCK;\nENDSYSTEM;",
        cure: "Add the signal to the other side, or remove it. A signal list keeps both sides alike.",
    }
    CONDITION_ON_INPUT = Warning "condition-on-input" {
        summary: "An enabling condition names a variable that its own input assigns.",
        explanation: "The condition decides whether the signal is consumed, and the variable is assigned only then. \
            So the condition sees the old value, never that in the signal.",
        example: "SYSTEM s; SIGNAL data(Integer);\n  CHANNEL c FROM ENV TO b WITH data; ENDCHANNEL;\n  \
            BLOCK b; PROCESS p (1, 1);\n    DCL n Integer := 1;\n    START; NEXTSTATE idle;\n    \
            STATE idle; INPUT data(n); PROVIDED n > 0; STOP;\n  ENDPROCESS; ENDBLOCK;\nENDSYSTEM;",
        cure: "Test the value with a decision after the input.",
    }
    NEVER_SENT = Warning "never-sent" {
        summary: "A signal is expected, but nothing sends it; or a timer is never set.",
        explanation: "An input waits for it or a path lists it, but no output sends it there, and no channel brings \
            it from the environment. Only `sdlv lint` reports this.",
        example: "/* sdlv lint */\nSYSTEM s; SIGNAL go; BLOCK b; PROCESS p (1, 1);\n  START; NEXTSTATE idle;\n  \
            STATE idle; INPUT go; STOP;\nENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Add the output or the path from the environment, or remove the input.",
    }
    NEVER_RECEIVED = Warning "never-received" {
        summary: "A signal or timer reaches processes that have no input for it in any state.",
        explanation: "It is always discarded, or saved for ever. `INPUT *` counts as an input, and a timer that \
            ACTIVE asks about needs none. Only `sdlv lint` reports this.",
        example: "/* sdlv lint */\nSYSTEM s; BLOCK b; PROCESS p (1, 1);\n  TIMER t;\n  \
            START; SET (NOW + 1, t); NEXTSTATE idle;\n  STATE idle;\nENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Add the input, or remove what sends the signal.",
    }
    UNREACHABLE_STATE = Warning "unreachable-state" {
        summary: "No chain of transitions leads from START to this state.",
        explanation: "This goes by the text alone, whatever the values and the signals. The search's `dead-code` \
            finds the states that no run reaches. Only `sdlv lint` reports this.",
        example: "/* sdlv lint */\nSYSTEM s; BLOCK b; PROCESS p (1, 1);\n  START; STOP;\n  \
            STATE idle; INPUT NONE; STOP;\nENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Correct the NEXTSTATE that should name it, or remove the state.",
    }
    UNREACHABLE_ACTION = Warning "unreachable-action" {
        summary: "Nothing leads to this action.",
        explanation: "It follows a terminator, or a decision whose branches all end, and has no label that a JOIN \
            names. Only `sdlv lint` reports this.",
        example: "/* sdlv lint */\nSYSTEM s; BLOCK b; PROCESS p (1, 1);\n  START; STOP;\n  \
            CONNECTION tidy: STOP; ENDCONNECTION;\nENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Add the JOIN, remove the terminator before it, or remove the action.",
    }
    UNUSED = Warning "unused" {
        summary: "Nothing names this definition.",
        explanation: "This covers variables, synonyms, sorts, generators, signals, signal lists, procedures, types \
            and remote definitions. Parameters, what a package offers, and what dropped text names are left out. \
            Only `sdlv lint` reports this.",
        example: "/* sdlv lint */\nSYSTEM s; BLOCK b; PROCESS p (1, 1);\n  DCL retries Integer;\n  START; STOP;\n\
            ENDPROCESS; ENDBLOCK; ENDSYSTEM;",
        cure: "Remove it, or correct the name that was meant to be this one.",
    }
}
