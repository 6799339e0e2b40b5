//! Checks a project that is held in memory.

use sdlv_api::{Config, MemoryHost, Project, Verdict};

const DOOR: &str = "SYSTEM House; SIGNAL knock;
  CHANNEL porch FROM ENV TO Hall WITH knock; ENDCHANNEL;
  BLOCK Hall; PROCESS Door (1, 1);
    START; NEXTSTATE Shut;
    STATE Shut; INPUT knock; NEXTSTATE Ajar;
    STATE Ajar; INPUT knock; NEXTSTATE Shut;
  ENDPROCESS; ENDBLOCK;
ENDSYSTEM;";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = MemoryHost::from_iter([("house/door.pr", DOOR), ("house/sdlv.toml", "queue = 2")]);
    let mut config = Config::of(["house"]);
    config.set("invariant", "not Door@Ajar")?;

    let report = Project::load(&host, &config)?.check(&host)?;
    assert_eq!(report.verdict(), Verdict::Fail);
    for finding in report.document().findings {
        println!("{}: {}, after {} steps", finding.kind, finding.message, finding.trace.len());
    }
    Ok(())
}
