//! How the findings of a check are worded.

use crate::base::error::{Error, ErrorKind, Result};
use crate::program::bound::Bound;

pub(crate) fn verdict(bound: &Bound, findings: &[String]) -> Result<()> {
    if findings.is_empty() {
        return Ok(());
    }
    let plural = if findings.len() == 1 { "" } else { "s" };
    let mut message = format!("{} has {} problem{plural}:", bound.info.name, findings.len());
    for finding in findings {
        message += "\n- ";
        message += &finding.replace('\n', "\n  ");
    }
    Err(Error::new(ErrorKind::Check, message))
}

/// Ends a finding that no mistake in a model should be able to cause.
pub(super) const OUR_FAULT: &str = "Unless the model is numerically unstable there, this is a bug in ppl: \
                         please report it with the model";
