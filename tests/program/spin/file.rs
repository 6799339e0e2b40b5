//! The file as a Spin user runs it.

use super::{translated, verified};
use crate::support::{LAMP, deadlocking};

#[test]
fn the_file_can_be_read_and_is_always_the_same() {
    let [model, again] =
        [(); 2].map(|()| translated(LAMP, "--ltl '[] (Bulb@Lit -> <> Bulb@Dark)'").read("model.pml"));
    assert_eq!(model, again);
    insta::assert_snapshot!(format!("{LAMP}\n{model}"));
}

#[test]
#[ignore = "needs Spin"]
fn one_run_of_pan_decides_all_properties_or_the_chosen_one() {
    let properties = "--ltl '[] (Bulb@Lit -> <> Bulb@Dark)' --ltl '<> sent glow' --reachable 'sent glow(2)'";
    let folder = translated(LAMP, properties);
    let numbered = |text: &str| {
        let model = folder.read("model.pml");
        let line = model.lines().find(|line| line.ends_with(text)).unwrap();
        format!("-DPROPERTY={}", &line[5..6])
    };
    assert!(verified(&folder, "").contains("pan:1: acceptance cycle"));
    assert!(verified(&folder, &numbered("<> Bulb@Dark)")).contains("errors: 0"));
    assert!(verified(&folder, &numbered("sent glow(2)")).contains("assertion violated  !(reached__"));
}

#[test]
#[ignore = "needs Spin"]
fn a_claim_does_not_hide_a_deadlock() {
    assert!(verified(&translated(&deadlocking(), ""), "").contains("pan:1: invalid end state"));
    assert!(verified(&translated(&deadlocking(), "--ltl '<> p@waiting'"), "").contains("!(deadlock__at__"));
}
