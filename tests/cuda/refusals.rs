//! What cannot run on a card is an error that says why.

use crate::models::{CallsRust, series};
use crate::{cuda, emulator};
use ppl::prelude::*;
use std::process::Command;

/// The errors of a gradient, of a fit and of forward sampling.
fn assert_refused(model: &impl Model, reason: &str) {
    let mut density = model.density().backend(Backend::Cuda);
    assert!(density.logp(&vec![0.0; model.dim()]).is_nan());
    let errors = [
        density.try_logp(&vec![0.0; model.dim()]).unwrap_err(),
        model.sample().backend(Backend::Cuda).run().unwrap_err(),
        model.prior_predictive().backend(Backend::Cuda).run().unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_call_into_rust_is_refused_by_name() -> ppl::Result<()> {
    assert_refused(&CallsRust::new()?, "calls the Rust function `cube`");
    Ok(())
}

#[test]
fn forward_mode_is_refused() {
    let model = series(3);
    let mut density = model.density().backend(cuda()).gradient(Gradient::Forward);
    let error = density.try_logp(&vec![0.0; model.dim()]).unwrap_err();
    assert!(error.to_string().contains("CPU backends only"), "{error}");
}

/// Libraries stay loaded, so each case runs in a process of its own.
#[test]
fn a_missing_driver_card_or_compiler_is_an_error() {
    const NAME: &str = "refusals::a_missing_driver_card_or_compiler_is_an_error";
    if let Ok(reason) = std::env::var("PPL_TEST_REFUSAL") {
        if reason != "no NVIDIA driver" && !emulator::has_real_driver() {
            emulator::emulate("cuda");
        }
        if reason.starts_with("NVRTC 13.0 is newer") {
            emulator::emulate("nvrtc");
        }
        return assert_refused(&series(3), &reason);
    }
    let mut cases = vec![("found no card", "")];
    if !emulator::has_real_driver() {
        cases.extend([("no NVIDIA driver", "0"), ("NVRTC 13.0 is newer than the driver, which runs CUDA 12.4", "0")]);
    }
    let cache = Command::new("/sbin/ldconfig").arg("-p").output();
    if cache.is_ok_and(|cache| !String::from_utf8_lossy(&cache.stdout).contains("libnvrtc")) {
        cases.push(("NVRTC 12 or 13 was not found", "0"));
    }
    for (reason, cards) in cases {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", NAME]).env("PPL_TEST_REFUSAL", reason).env("CUDA_VISIBLE_DEVICES", cards);
        let output = child.env("PPL_EMULATED_DRIVER", "12040").env_remove("LD_LIBRARY_PATH").output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("1 passed"), "{reason}: {report}");
    }
}
