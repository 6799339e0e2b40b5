//! The diagnostics of the program itself: about files, options and settings.

/// [`common::codes!`], with a word on whether the diagnostics of each code point at a line.
macro_rules! codes {
    ($($constant:ident = $severity:ident $name:literal, has_line: $has_line:literal $texts:tt)*) => {
        common::codes! { $($constant = $severity $name $texts)* }

        /// Whether a diagnostic with this code points at a line. Those of other modules all do.
        pub fn has_line(code: &common::Code) -> bool {
            match code.name {
                $($name => $has_line,)*
                _ => true,
            }
        }
    };
}

codes! {
    USAGE = Error "usage", has_line: false {
        summary: "The command line is wrong.",
        explanation: "An option is unknown, lacks its value, has a value that it cannot take, or contradicts \
            another. Nothing is checked.",
        example: "sdlv check spec.pr --queue 0",
        cure: "`sdlv help COMMAND` lists the options and their values.",
    }

    FILE = Error "file", has_line: false {
        summary: "A file cannot be read or written, or a folder holds no specification.",
        explanation: "A folder stands for the files directly in it whose names end in `.pr`, `.sdl` or `.cif`. \
            A file may have up to 256 MB. An output never replaces a file that was read, a read-only file, \
            or a source file such as SDL, ASN.1 or `sdlv.toml`.",
        example: "sdlv check missing.pr",
        cure: "Correct the path or the permissions. For the systems in subfolders, use `sdlv batch`.",
    }

    SETTINGS = Error "settings", has_line: true {
        summary: "`sdlv.toml` is no valid TOML, or has a key or value that sdlv does not know.",
        explanation: "A misspelt key would silently leave a property unchecked or a bound at its default, so \
            it is refused.",
        example: "# sdlv.toml\nqeue = 4",
        cure: "Correct the marked key or value. Most keys are the names of options without the leading `--`.",
    }

    OPTION = Error "option", has_line: true {
        summary: "An option or setting names something that the specification does not have.",
        explanation: "An end state must name a process and one of its states. Values for the environment must \
            name a signal that the environment can send, with one value for each parameter.",
        example: "sdlv check spec.pr --end-state nobody@idle",
        cure: "Use the name that the specification has. Tell processes of one name apart by their block, as in \
            `left.coder@idle`.",
    }

    EXTERNAL_C = Error "external-c", has_line: true {
        summary: "The C of `--external-c` cannot be read, compiled or called.",
        explanation: "The compiler's first complaints are passed on. One in \"the call of\" a function means that its \
            parameters do not fit those in SDL. No C function can take or give a PId, a Time, or an array over more \
            than 65,536 indices.",
        example: "sdlv check spec.pr --external-c missing.c",
        cure: "Correct the C. Its types are named after the sorts: an IN/OUT Integer is an `SDL_Integer *`.",
    }

    UNUSED_C = Warning "unused-c", has_line: true {
        summary: "No function in the C of `--external-c` is of any use.",
        explanation: "A C function stands for the operator or procedure of its name, if the system uses that and \
            has neither a body nor axioms for it. Letter case does not matter.",
        example: "/* sdlv check --external-c code.c */\nSYSTEM s;\n  BLOCK b; PROCESS p (1, 1); START; STOP; ENDPROCESS; \
            ENDBLOCK;\nENDSYSTEM;\n/* code.c */\nint parity(int n) { return n % 2; }",
        cure: "Make the names agree, or leave the option out.",
    }

    APPROXIMATION = Warning "approximation", has_line: true {
        summary: "The model is not exactly the specification here.",
        explanation: "SDL gives informal text and external code no meaning, so sdlv must choose one. Every report \
            lists these places under its approximations, and SARIF has them as notes.",
        example: "/* sdlv lint --format sarif */\nSYSTEM s;\n  BLOCK b; PROCESS p (1, 1); START; TASK 'tidy up'; STOP; \
            ENDPROCESS; ENDBLOCK;\nENDSYSTEM;",
        cure: "If the verdict may depend on it, replace the informal text, or give the code a body.",
    }

    TOO_MANY_INSTANCES = Error "too-many-instances", has_line: true {
        summary: "A process starts with more instances than a search can hold.",
        explanation: "A process may have up to 4096 instances at once.",
        example: "SYSTEM s;\n  BLOCK b;\n    PROCESS p (5000, 5000);\n      START; STOP;\n    ENDPROCESS;\n  \
            ENDBLOCK;\nENDSYSTEM;",
        cure: "Check the system with fewer instances. Most faults show with two or three.",
    }

    UNTRANSLATABLE = Error "untranslatable", has_line: true {
        summary: "The language of a translation cannot express this.",
        explanation: "The specification is valid, but a translation that left this out would mean something \
            else. Nothing is written.",
        example: "/* sdlv translate --to if */\nSYSTEM s;\n  BLOCK b;\n    PROCESS p (1, 1);\n      \
            DCL stamp Time;\n      START; TASK stamp := NOW; STOP;\n    ENDPROCESS;\n  ENDBLOCK;\nENDSYSTEM;",
        cure: "Rewrite the place that is named, or use `sdlv check`, which takes all that `lint` accepts.",
    }

    SPIN = Error "spin", has_line: false {
        summary: "`--engine spin` cannot run Spin or gcc.",
        explanation: "Spin turns the Promela model into C, and gcc compiles that, or the compiler that `CC` names. \
            Spin and gcc must be on the PATH.",
        example: "sdlv check spec.pr --engine spin",
        cure: "Install them, on Debian and Ubuntu with `apt install spin gcc`. sdlv's own engine needs neither.",
    }

    CLUSTER = Error "cluster", has_line: false {
        summary: "The nodes cannot share this search.",
        explanation: "All nodes need the same key in `SDLV_CLUSTER_KEY`, and the same release of sdlv, specification, \
            properties and options. Each must be able to listen on its own line of the hosts file. What needs the whole \
            graph in one place, such as `--ltl`, is refused.",
        example: "sdlv check spec.pr --hosts hosts.txt --node 0 --ltl '<> Bulb@Lit'",
        cure: "Start the same command on each node, with only `--node` changed. Check the rest on one machine.",
    }

    HOSTS = Error "hosts", has_line: true {
        summary: "A line of the hosts file names no node.",
        explanation: "Each line is `host:port`, with a name, an IPv4 address, or an IPv6 address in brackets. Blank \
            lines and what follows a `#` are skipped. No two lines may mean the same, and there may be up to 512.",
        example: "",
        cure: "Give each node the address at which the others reach it, such as `10.0.0.2:2101`.",
    }

    UNSHARED = Warning "unshared", has_line: false {
        summary: "Node 0 checks something by itself.",
        explanation: "The settings serve every way of running sdlv. A cluster shares the search for safety, and leaves \
            their LTL, progress and MCL properties and scenarios to node 0. What does not fit its memory \
            stays `inconclusive`.",
        example: "",
        cure: "For a system that outgrows one machine, pass `--settings` a file without them.",
    }

    CHECKPOINT = Error "checkpoint", has_line: false {
        summary: "A checkpoint cannot be resumed, or would replace another.",
        explanation: "A checkpoint must be whole, and of the same specification, properties, model options, order, \
            storage, reductions and number of nodes. Limits and threads may differ. Spin and swarms have none.",
        example: "sdlv check spec.pr --resume spec.toml",
        cure: "Resume with the command that wrote it, or begin anew with `--checkpoint` and another file.",
    }

    NO_CHECKPOINT = Warning "no-checkpoint", has_line: false {
        summary: "The last checkpoint could not be written.",
        explanation: "The search went on without it. An earlier checkpoint is unharmed, and can be resumed.",
        example: "",
        cure: "Make room for two checkpoints, each of about 10 bytes a state.",
    }

    OUTDATED_CHECKPOINT = Warning "outdated-checkpoint", has_line: false {
        summary: "The states of a checkpoint do not fit this release.",
        explanation: "The specification has changed, or this release gives it a meaning with errors that the earlier search \
            could not see. The search began anew, under the options that the checkpoint was made with. The file is left as it is.",
        example: "",
        cure: "Name a file for the new search with `--checkpoint`.",
    }
}
