//! The codes of the diagnostics about charts.

/// A chart of these lines, for `sdlv msc check`.
macro_rules! chart {
    ($($line:literal)+) => {
        concat!("/* sdlv msc check */\nmsc example;\n", $("  ", $line, "\n",)+ "endmsc;")
    };
}

common::codes! {
    SYNTAX = Error "chart-syntax" {
        summary: "The text of a chart is not Z.120.",
        explanation: "sdlv reads the textual form, instance- or event-oriented, with the keywords of any edition in \
            any letter case. It goes on after each statement that it cannot read.",
        example: chart!("instance client;" "  send request to server;" "endinstance;"),
        cure: "Correct the marked place. A missing `;` shows at the word after it.",
    }
    NAME = Error "chart-name" {
        summary: "A chart, instance, node or label is unknown, or is defined twice.",
        explanation: "Labels belong to one chart. Charts and instances are known in all files of one command.",
        example: chart!("initial connect first;" "first: reference greeting connect done;" "done: final;"),
        cure: "Correct the name, or give the file that defines the chart as a further argument.",
    }
    STRUCTURE = Error "chart-structure" {
        summary: "The parts of a chart do not fit together, or sdlv cannot model them.",
        explanation: "Instances must repeat what they share, in the same order and with the same operands. A coregion \
            holds only events, nothing follows a `stop`, and no chart refers to itself. Charts with parameters are \
            not modelled.",
        example: chart!("instance worker;" "  stop;" "  action 'clean up';" "endinstance;"),
        cure: "Rewrite the marked part as the message says.",
    }
    UNMATCHED = Error "unmatched-message" {
        summary: "A message between two instances has only one of its ends.",
        explanation: "An output and an input belong together if they agree in the sender, the receiver, the name, \
            and the number after a comma if there is one. A misspelt name would otherwise hide a race.",
        example: chart!("instance client; out request to server; endinstance;" "instance server; in requst from client; endinstance;"),
        cure: "Add the other end, or correct its name. Write `to lost NAME` or `from found NAME` where it has none.",
    }
    OUTSIDE = Warning "outside-instance" {
        summary: "A message names an instance that no chart has.",
        explanation: "Recorded charts often leave out one side. Such an instance counts as a part of the environment, \
            so the order of its events is not checked.",
        example: chart!("instance client; out request to server; endinstance;"),
        cure: "Add the instance, correct its name, or write `env`.",
    }
}
