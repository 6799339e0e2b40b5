//! Spin against the checker.

use super::{Checked, Disagreement, Spin};

/// The topics of disagreements with Spin begin with this.
pub(super) const TOPIC: &str = "Spin";

pub(super) fn compare(_: &str, checked: &Checked, _: &Checked) -> Result<Spin, Disagreement> {
    let translation = promela_back::translate(&checked.system, None, promela_back::Limits::default());
    Ok(translation.map_or_else(|refusal| Spin::Unable(refusal.message), |_| Spin::Absent))
}
