//! The codes of the lexer, the macro expander and the parser.

super::codes! {
    SYNTAX = Error "syntax" {
        summary: "The text does not follow the grammar of SDL.",
        explanation: "The message says what could stand at this place. Reading goes on at the next \
            statement, so one run shows all such mistakes.",
        example: "SYSTEM s;\n  SYNONYM n Integer = * 2;\nENDSYSTEM;",
        cure: "Correct the text at the marked place, or just before it.",
    }
    UNSUPPORTED = Error "unsupported" {
        summary: "The specification uses a construct that sdlv cannot model.",
        explanation: "sdlv reads SDL-88, SDL-92 and SDL-96, and the compound statements of SDL-2000. It \
            refuses anything else by name, since a verdict that ignored part of the text would be worthless. \
            The rest of the specification is still analysed.",
        example: "SYSTEM s;\n  EXCEPTION overflow;\nENDSYSTEM;",
        cure: "Say the same in standard SDL, or remove the construct if it does not affect behaviour.",
    }
}
