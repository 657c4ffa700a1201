use ppl::Result;
use ppl::prelude::*;

use super::models::for_each_model;

fn is_calibrated(model: &impl Model) -> Result<()> {
    model.calibration().seed(1).run()
}

#[test]
#[ignore = "slow: run it optimised"]
fn simulation_based_calibration_passes_with_centring_on() -> Result<()> {
    for_each_model!(is_calibrated)
}
