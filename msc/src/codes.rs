//! The codes of the diagnostics and findings about charts.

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

/// The kinds of [`Finding`](crate::Finding) that no search of an SDL system has.
pub mod findings {
    common::codes! {
        RACE = Error "race" {
            summary: "A message of a chart may arrive before an event that is drawn above its input.",
            explanation: "An instance decides when it sends, but not when a message arrives. The drawn order holds only if a \
                chain of messages, or a FIFO, enforces it. `--architecture` says which FIFOs there are.",
            example: chart!("a: instance; b: instance; c: instance;" "a: out x to c; c: in x from a;" "b: out y to c; c: in y from b;"),
            cure: "If either order will do, put both events in a coregion. Otherwise let the second sender wait for a \
                message that follows the first event.",
        }
        CYCLE = Error "cycle" {
            summary: "An event of a chart would have to come before itself.",
            explanation: "The order on each instance, the messages, creation and `before` form a cycle, so no system can run \
                the chart.",
            example: chart!("a: instance; b: instance;" "a: in y from b; a: out x to b;" "b: in x from a; b: out y to a;"),
            cure: "Move one of the listed outputs above the input that it waits for.",
        }
        OVERTAKING = Error "overtaking" {
            summary: "A message of a chart passes an earlier one in the same FIFO.",
            explanation: "Two inputs are drawn in an order that their outputs do not have. With `--architecture process`, this \
                also holds for outputs of different instances, if one causes the other.",
            example: chart!("a: instance; b: instance;" "a: out x to b; a: out y to b;" "b: in y from a; b: in x from a;"),
            cure: "Swap the inputs. If the medium reorders, or the receiver saves the first message, use \
                `--architecture none` or a coregion.",
        }
        TIMING = Error "timing" {
            summary: "No times fit all the bounds and timers of a chart.",
            explanation: "On some way through the chart, the listed bounds contradict each other or the drawn order. An upper \
                bound across a loop with no limit on its rounds counts too, and so does the timeout of a timer that \
                no longer runs.",
            example: chart!("a: instance; b: instance;" "a: starttimer t [5];" "a: out x to b; time [4,6];" "b: in x from a; b: out y to a; time [2,3];" "a: in y from b; a: stoptimer t;"),
            cure: "Compare the implied bounds that the report lists, and correct a bound or the order. Give a loop under \
                a deadline a greatest number of rounds.",
        }
        NON_LOCAL_CHOICE = Error "non-local-choice" {
            summary: "More than one instance can be the first to act after a choice in a chart.",
            explanation: "Each may then take another branch, and the system does what no path of the chart shows. It is only a \
                warning where one instance decides, but a branch is a chart in and after which nothing happens.",
            example: chart!("a: instance; b: instance;" "all: alt begin;" "  a: out x to b; b: in x from a;" "alt;" "  b: out y to a; a: in y from b;" "alt end;"),
            cure: "Let one instance begin every branch, and the others wait for a message that follows. `--hide` leaves \
                out branches such as error handling, and `sdlv msc synthesize` shows what can go wrong.",
        }
        UNREACHABLE_NODE = Warning "unreachable-node" {
            summary: "No path from the start of a high-level chart leads to a node.",
            explanation: "Its charts are still checked, each by itself.",
            example: chart!("initial connect done;" "spare: reference empty connect done;" "done: final;"),
            cure: "Connect the node, or remove it.",
        }
    }
}
