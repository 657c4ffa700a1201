//! A job that is stopped, or that loses a rank, leaves none waiting.

use std::io::{BufRead, BufReader};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use ppl::prelude::*;

use crate::launch::{Job, as_rank, assert_says, on_ranks};
use crate::models::{MISCHIEF, Mean, half, measurements};

/// Counts this rank's evaluations.
fn calls() -> usize {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    CALLS.fetch_add(1, Ordering::Relaxed)
}

fn signal(name: &str, process: u32) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]).status().unwrap().success());
}

#[test]
fn a_dead_rank_ends_the_job_and_its_store_resumes() {
    const DRAWS: usize = 1500;
    let Some((mut ranks, folder)) = as_rank() else {
        let folder = tempfile::tempdir().unwrap();
        let (has_succeeded, printed) = Job::start(2, folder.path()).finish();
        assert!(!has_succeeded && printed.contains("signal 9"), "{printed}");
        let cut_short = Trace::load(folder.path().join("fit.zarr")).unwrap();
        assert!(!cut_short.is_complete() && (1..DRAWS).contains(&cut_short.chains()[0].draws));
        Job::start(2, folder.path()).passes_on(2);
        return;
    };
    let (path, rank) = (folder.join("fit.zarr"), ranks.rank());
    if rank == 1 && !path.exists() {
        std::env::set_current_dir(&folder).unwrap();
        *MISCHIEF.lock().unwrap() = |_| {
            // Commits go by the clock, so the run is slowed until one holds draws.
            if calls().is_multiple_of(50) {
                std::thread::sleep(Duration::from_millis(100));
                if Trace::load("fit.zarr").is_ok_and(|fit| fit.chains()[0].draws > 0) {
                    signal("KILL", std::process::id());
                }
            }
        };
    }
    let sample = |model: &ppl::Sharded<Mean<DYN>>| model.sample().chains(1).tune(20).draws(DRAWS).seed(1).quiet(true);
    if path.exists() {
        let other_rows = measurements(half(rank).start + rank..half(rank).end);
        if let Some(model) = ranks.shard(&other_rows, "N").unwrap() {
            assert_says(sample(&model).resume(&path).run(), &["holds another run"]);
        }
    }
    let Some(model) = ranks.shard(&measurements(half(rank)), "N").unwrap() else { return };
    let [resumed, unbroken] = [sample(&model).resume(&path), sample(&model)].map(|sampling| sampling.run().unwrap());
    assert_eq!(resumed.posterior("mu").unwrap().to_f64(), unbroken.posterior("mu").unwrap().to_f64());
}

#[test]
fn a_time_limit_and_ctrl_c_release_every_rank() {
    const UNDER_WAY: &str = "the chain is under way";
    let Some((mut ranks, folder)) = as_rank() else {
        let folder = tempfile::tempdir().unwrap();
        let mut job = Job::start(2, folder.path());
        // A byte at a time, so that the rest is left to be read.
        let mut lines = BufReader::with_capacity(1, job.launcher.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(UNDER_WAY)));
        signal("INT", job.launcher.id());
        // After a signal, MPICH's launcher may drop what the ranks print last, so each leaves a file.
        let (has_succeeded, printed) = job.finish();
        assert!(has_succeeded && std::fs::read_dir(&folder).unwrap().count() == 2, "{printed}");
        return;
    };
    let (data, passed) = (measurements(half(ranks.rank())), folder.join(ranks.rank().to_string()));
    let Some(model) = ranks.shard::<Mean<DYN>>(&data, "N").unwrap() else { return std::fs::write(passed, "").unwrap() };
    let endless = || model.sample().chains(1).tune(1_000_000_000).draws(1).seed(1).quiet(true);
    assert!(!endless().time_limit(Duration::from_millis(50)).run().unwrap().is_complete());
    *MISCHIEF.lock().unwrap() = |_| {
        if calls() == 500 {
            println!("{UNDER_WAY}");
        }
    };
    assert!(!endless().cancel_on_ctrl_c(true).run().unwrap().is_complete());
    assert!(model.density().logp(&[0.0]).is_finite());
    std::fs::write(passed, "").unwrap();
}

#[test]
fn ctrl_c_that_reaches_a_rank_after_its_release_does_not_end_the_job() {
    on_ranks(2, |mut ranks, _| {
        if ranks.shard::<Mean<DYN>>(&measurements(half(ranks.rank())), "N").unwrap().is_none() {
            signal("INT", std::process::id());
        }
    });
}

#[test]
fn rank_0_is_told_what_fails_on_another() {
    on_ranks(2, |mut ranks, _| {
        let rank = ranks.rank();
        if rank == 1 {
            *MISCHIEF.lock().unwrap() = |mu| assert!(mu != 7.0, "seven is unlucky");
        }
        // At a `mu` of -2, only rank 1 has a row whose scale is negative.
        let data = measurements(rank..rank + 2).with("shift", 1.0).with("noise", [5.0, [5.0, 1.0][rank]]);
        let Some(model) = ranks.shard::<Mean<DYN>>(&data, "N").unwrap() else { return };
        let mut density = model.density();
        assert_says(density.try_logp(&[7.0]), &["on rank 1: it panicked: seven is unlucky"]);
        assert!(density.logp(&[1.0]).is_finite());
        let from = |mu: f64| model.sample().chains(1).initvals(Initvals::new().set("mu", mu)).seed(1).quiet(true).run();
        assert_says(from(7.0), &["on rank 1: it panicked"]);
        assert_says(from(-2.0), &["`y ~ ", "has log density -inf"]);
    });
}

#[test]
fn a_rank_that_leaves_early_is_an_error_on_the_others() {
    on_ranks(2, |mut ranks, _| {
        assert_says(Ranks::join(), &["only once"]);
        if ranks.rank() == 0 {
            for _ in 0..2 {
                assert_says(ranks.shard::<Mean<DYN>>(&measurements(half(0)), "N"), &["rank 1 has left"]);
            }
        }
    });
}
