//! The user's names, text and C stay what they are.

use super::{agreed, translated, verified};
use crate::support::{Folder, each, system};

/// Words of Promela, of C and its headers, of the verifier and of the generated file, which SDL does not reserve.
const WORDS: &str = "atomic bit byte chan d_step do od goto hidden init inline int len mtype never of printf run \
    short skip timeout unless eval full enabled pid np c_code1 _pid _last _nr_pr accept end progress char const double \
    unix linux errno stdin EOF main depth trpt uchar max Index VECTORSZ SAFETY PROPERTY BOUND CHECK me clock settle \
    sdl ERRORS_ONLY rintf tr claim any_0 getenv";

#[test]
#[ignore = "needs Spin"]
fn any_word_is_a_name_in_any_letter_case() {
    let capital = |word: &str| word[..1].to_uppercase() + &word[1..];
    for spell in [str::to_owned, str::to_uppercase, capital] {
        let words: Vec<String> = WORDS.split_whitespace().map(spell).collect();
        let process = |(at, word): (usize, &String)| {
            let next = words.get(at + 1).map(|next| format!("OUTPUT {next}({word});")).unwrap_or_default();
            let first = if at == 0 { format!("OUTPUT {word}(1) TO SELF;") } else { String::new() };
            format!(
                "PROCESS {word} (1, 1); DCL {word} Integer; START; {first} NEXTSTATE {word};\n\
                 STATE {word}; INPUT {word}({word}); CALL assert({word} = 1); {next} STOP; ENDPROCESS;\n"
            )
        };
        let signals = Vec::from_iter(words.iter().map(|word| format!("{word}(Integer)"))).join(", ");
        let processes: String = words.iter().enumerate().map(process).collect();
        let spec = format!("SYSTEM s; SIGNAL {signals};\nBLOCK b;\n{processes}ENDBLOCK; ENDSYSTEM;");
        assert!(verified(&translated(&spec, ""), "").contains("errors: 0"));
    }
}

#[test]
#[ignore = "needs Spin"]
fn text_is_never_code() {
    let text = r#"*/ %s %n \" \ ??/ /* // c_code { } é€"#;
    let spec = system(
        "SIGNAL said(Charstring); CHANNEL c FROM b TO ENV WITH said; ENDCHANNEL;",
        &format!(
            "DCL t Charstring := '{text}';\nSTART; TASK '{text}'; OUTPUT said('{text}'), said(t); NEXTSTATE on;\nSTATE on; INPUT NONE; STOP;"
        ),
    );
    let folder = Folder::with(&[("a*/b??\\.pr", &spec)]);
    let flags = format!("--invariant {}", shlex::try_quote(&format!("p@on -> p.t = '{text}'")).unwrap());
    folder.run(&format!("translate 'a*' --to promela -o model.pml {flags}")).success();
    assert!(verified(&folder, "").contains("errors: 0"));
    let aut = folder.run("lts 'a*'").stdout;
    let labels = folder.simulated(1);
    assert_eq!(labels.len(), 2);
    assert!(labels.iter().all(|label| aut.contains(&format!("\"{label}\""))), "{labels:?} {aut}");
}

const SORTS: &str = "SYNTYPE Bit = Integer CONSTANTS 0 : 1 ENDSYNTYPE;
  NEWTYPE Bits Array(Bit, Bit) ENDNEWTYPE; NEWTYPE Numbers Powerset(Integer) ENDNEWTYPE;
  NEWTYPE Packet STRUCT bits Bits; last Boolean; ENDNEWTYPE;
  NEWTYPE Sums OPERATORS
    parity: Integer -> Bit; half: Real -> Real; flip: Packet -> Packet; tail: Charstring -> Charstring; doubled: Numbers -> Numbers;
  ENDNEWTYPE;
  PROCEDURE swap; FPAR IN/OUT a, b Integer; ENDPROCEDURE;";

fn with_c(actions: &str, c: &str) -> Folder {
    let body = format!("DCL n, m Integer := 1, p Packet;\nSTART; {actions} STOP;");
    Folder::with(&[("s.pr", &system(SORTS, &body)), ("code.c", c)])
}

#[test]
#[ignore = "needs Spin"]
fn c_functions_run_within_the_verifier() {
    let c = r#"#include <stdlib.h>
        #define depth '}' /* A name of the verifier, and a brace. */
        #define BOUND \
            2
        int parity(int n) { return abs(n) % BOUND + (depth != "}"[0]); }
        double half(double x) { return x / 2; }
        SDL_Packet flip(SDL_Packet p) { p.bits.item[1] = p.last; p.last = !p.last; return p; }
        const char *tail(const char *text) { return text + 1; }
        SDL_Numbers doubled(SDL_Numbers s) { for (int i = 0; i < s.length; i++) s.item[i] *= -2; return s; }
        void swap(SDL_Integer *a, SDL_Integer *b) { long long x = *a; *a = *b; *b = x; }"#;
    let folder = with_c(
        "CALL assert(parity(-3) = 1 AND half(-1.5) = -0.75 AND tail('abc') = 'bc');
         TASK p := flip((. (. 0 .), True .)); CALL assert(p!bits(0) = 0 AND p!bits(1) = 1 AND NOT p!last);
         CALL assert(doubled(Incl(1, Incl(2, Empty))) = Incl(-2, Incl(-4, Empty)));
         TASK m := 5; CALL swap(n, m); CALL assert(n = 5 AND m = 1);",
        c,
    );
    assert_eq!(agreed(&folder, "--external-c code.c")["verdict"], "pass");
    folder.run("translate s.pr --to promela -o model.pml --external-c code.c");
    assert!(verified(&folder, "").contains("errors: 0"));
}

#[test]
#[ignore = "needs Spin"]
fn a_fault_in_c_is_a_finding() {
    for body in [
        "return *(volatile int *)0;",
        "for (volatile int i = 0;; i = !i);",
        "static int i; return i++ % 2;",
        "return n;",
    ] {
        let folder = with_c("TASK n := parity(n + 2);", &format!("int parity(int n) {{ {body} }}"));
        let report = agreed(&folder, "--external-c code.c");
        assert!(each(&report["findings"], "message")[0].starts_with("the call parity(3)"), "{report}");
    }
}
