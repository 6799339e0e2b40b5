//! `--external-c`. These need the C compiler that Rust links with.

use serde_json::Value;

use crate::support::{Folder, assert_contains, codes, each, kinds, system};

const SORTS: &str = "SYNTYPE Bit = Integer CONSTANTS 0 : 1 ENDSYNTYPE;
  NEWTYPE Colour LITERALS red, green; ENDNEWTYPE;
  NEWTYPE Bits Array(Colour, Bit) ENDNEWTYPE;
  NEWTYPE List String(Integer, nothing) ENDNEWTYPE;
  NEWTYPE Packet STRUCT colour Colour; bits Bits; long Boolean; ENDNEWTYPE;
  NEWTYPE Sums OPERATORS
    Index: Integer, Integer -> Integer; parity: Integer -> Bit; third: Real -> Real; paint: Packet -> Packet;
    tail: Charstring -> Charstring; reverse_of: List -> List; owner: PId -> Integer;
  ENDNEWTYPE;
  PROCEDURE swap; FPAR IN/OUT a, b Integer; RETURNS Boolean; ENDPROCEDURE;";

fn folder(actions: &str, c: &str) -> Folder {
    let body = format!("DCL n, m Integer := 1, p Packet, is Boolean;\nSTART; {actions} STOP;");
    Folder::with(&[("s.pr", &system(SORTS, &body)), ("code.c", c)])
}

fn checked(actions: &str, c: &str) -> Value {
    folder(actions, c).json("check s.pr --external-c code.c")
}

#[test]
fn values_of_every_shape_go_in_and_come_out() {
    let c = r#"#include <stdio.h>
        #include "sum.h"
        int INDEX(int a, short b) { printf("noise\n"); return sum(a, b); }
        double third(double x) { return x / 3; }
        SDL_Packet paint(SDL_Packet p) { p.colour = SDL_Colour_green; p.bits.item[1] = p.long_; return p; }
        const char *tail(const char *text) { return text + 1; }
        SDL_List reverse_of(SDL_List l) { long long x = l.item[0]; l.item[0] = l.item[1]; l.item[1] = x; return l; }
        int swap(SDL_Integer *a, SDL_Integer *b) { long long x = *a; *a = *b; *b = x; return 7; }
        int main(void) { return 1; }"#;
    let folder = folder(
        "CALL assert(Index(2, -5) = -3 AND third(1.0) * 3.0 = 1.0 AND third(-1.5) = -0.5 AND tail('abc') = 'bc');
         TASK p := paint((. red, (. 0 .), True .));
         CALL assert(p!colour = green AND p!bits(red) = 0 AND p!bits(green) = 1);
         CALL assert(reverse_of(MkString(1) // MkString(2)) = MkString(2) // MkString(1));
         TASK m := 5, is := CALL swap(n, m);
         CALL assert(is AND n = 5 AND m = 1);",
        c,
    );
    folder.write("sum.h", "static int sum(int a, int b) { return a + b; }");
    let report = folder.json("check s.pr --external-c code.c");
    assert_eq!(report["verdict"], "pass", "{report}");
    assert!(report.to_string().contains("`Index` is the C function `INDEX`"), "{report}");
}

#[test]
fn a_fault_is_told_with_the_arguments_of_its_call() {
    for (body, told) in [
        ("return *(volatile int *)0;", "external-code: the call parity(3) crashes with SIGSEGV"),
        ("for (volatile int i = 0;; i = !i);", "external-code: the call parity(3) hangs"),
        ("exit(4);", "external-code: the call parity(3) ends the program with `exit(4)`"),
        ("static int i; return i++ % 2;", "external-code: the call parity(3) is not pure"),
        ("return n;", "range: the call parity(3) gives 3, which is outside `Bit`"),
    ] {
        let c = format!("#include <stdlib.h>\nint parity(int n) {{ {body} }}");
        let report = checked("TASK n := parity(n + 2);", &c);
        assert_eq!(report["verdict"], "fail");
        let first = format!("{}: {}", kinds(&report)[0], each(&report["findings"], "message")[0]);
        assert!(first.starts_with(told), "{report}");
    }
}

#[test]
fn c_that_does_not_fit_is_refused() {
    for (actions, c, told) in [
        ("TASK n := parity(1);", "\nint parity(int n) { return m; }", "code.c:2:"),
        ("CALL swap(n, m);", "int swap(int *a, int *b) { return 0; }", "the call of swap"),
        ("TASK n := owner(SELF);", "int owner(int p) { return 0; }", "which has no form for `PId`"),
    ] {
        let report = checked(actions, c);
        assert_eq!(codes(&report), ["external-c"]);
        assert_contains(each(&report["diagnostics"], "message")[0], &[told]);
    }
}

#[test]
fn only_the_command_line_makes_code_run() {
    let c = "#include <stdio.h>\nint parity(int n) { fclose(fopen(\"ran\", \"w\")); return 0; }";
    let folder = folder("CALL assert(parity(1) = 0);", c);
    assert_eq!(folder.verdict("check ."), "fail");
    folder.write("sdlv.toml", "external-c = \"code.c\"");
    assert_eq!(folder.verdict("check ."), "invalid");
    assert_eq!(folder.verdict("batch ."), "invalid");
    assert!(!folder.path("ran").exists());
    folder.write("sdlv.toml", "");
    assert_eq!(folder.verdict("batch . --external-c code.c"), "pass");
    assert!(folder.path("ran").exists());
}

#[test]
#[ignore = "needs Spin"]
fn spin_runs_the_same_functions() {
    let c = "#include <stdlib.h>\nint Index(int a, int b) { return abs(a + b); /* } */ }
        SDL_Packet paint(SDL_Packet p) { p.bits.item[1] = p.long_; return p; }
        int swap(SDL_Integer *a, SDL_Integer *b) { long long x = *a; *a = *b; *b = x; return 1; }";
    for (sum, verdict) in [(3, "pass"), (4, "fail")] {
        let actions = format!(
            "TASK p := paint((. red, (. 0 .), True .)), m := -5, is := CALL swap(n, m);
             CALL assert(is AND p!bits(green) = 1 AND Index(n, m + 1) = {sum});"
        );
        assert_eq!(folder(&actions, c).verdict("check s.pr --external-c code.c --engine spin"), verdict);
    }
}
