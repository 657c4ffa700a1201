//! No lost work: streaming, resuming after real kills, cancelling, failures and memory.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use ppl::prelude::*;
use ppl::trace::ChainStatus;

use crate::sampling::{Conjugate, Wide, conjugate, short, smoothing};

/// A flat term whose argument is a number that says what to do at each evaluation.
fn act(x: f64, action: f64) -> (f64, [f64; 2]) {
    match action as usize {
        PANIC_FAR_OUT => assert!(!(50.0..90.0).contains(&x), "no table for this region"),
        CANCEL if CALLS.fetch_add(1, Ordering::Relaxed) == 3000 => HANDLE.lock().unwrap().cancel(),
        DAWDLE if std::env::var_os(ROLE).is_some() => std::thread::sleep(Duration::from_micros(200)),
        _ => {}
    }
    (0.0, [0.0; 2])
}

const PANIC_FAR_OUT: usize = 0;
const CANCEL: usize = 1;
const DAWDLE: usize = 2;
static CALLS: AtomicUsize = AtomicUsize::new(0);
static HANDLE: LazyLock<Mutex<CancelHandle>> = LazyLock::new(Mutex::default);

model! {
    extern fn hook(x: f64, action: f64) -> f64 = act;

    model Hooked(action: f64) {
        a ~ Normal(0.0, 1.0);
        b ~ Normal(a, 0.1);
        target += hook(a, action);
    }
}

fn hooked(action: usize) -> Hooked {
    Hooked::new(action as f64).unwrap()
}

mod edited {
    ppl::model! {
        /// Differs from the original only in a deterministic, which no `~` statement shows.
        pub model Conjugate<const N: usize>(#[observed] y: [Option<f64>; N], prior_sd: f64) {
            mu ~ Normal(0.0, prior_sd);
            scale ~ HalfNormal(1.0);
            double = 3.0 * mu;
            y ~ Normal(mu, 1.0);
        }
    }
}

/// Each chain of `partial` holds the first draws of that chain of `whole`, and then only padding.
#[track_caller]
fn assert_begins(partial: &Trace, whole: &Trace, name: &str) {
    let [held, all] = [partial, whole].map(|fit| fit.posterior(name).unwrap());
    let (lengths, held, all) = ([held.shape()[1], all.shape()[1]], held.to_f64(), all.to_f64());
    for (index, chain) in partial.chains().iter().enumerate() {
        let (drawn, padding) = held[index * lengths[0]..][..lengths[0]].split_at(chain.draws);
        assert_eq!(drawn, &all[index * lengths[1]..][..chain.draws]);
        assert!(padding.iter().all(|draw| draw.is_nan()));
    }
}

#[test]
fn a_streamed_run_equals_one_in_memory() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let request = short(&conjugate()).save_warmup(true).log_likelihood(true);
    let in_memory = request.clone().run()?;
    assert_eq!(request.clone().store(&path).run()?, in_memory);
    assert_eq!(Trace::load(&path)?, in_memory);
    assert_eq!(request.resume(&path).run()?, in_memory);
    Ok(())
}

#[test]
fn a_cancelled_run_returns_what_it_has_and_resumes() -> ppl::Result<()> {
    let samplers = [
        "nuts",
        #[cfg(feature = "nutpie")]
        "nutpie",
    ];
    for sampler in samplers {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("fit.zarr");
        let request = short(&hooked(CANCEL)).chains(1).tune(40).draws(1500);
        let request = request.sampler(sampler.parse()?);
        let handle = CancelHandle::new();
        *HANDLE.lock().unwrap() = handle.clone();
        CALLS.store(0, Ordering::Relaxed);
        let partial = request.clone().cancel_with(&handle).store(&path).run()?;
        assert!(!partial.is_complete() && !partial.verdict().is_ok());
        assert!(partial.chains()[0].draws > 0);
        let whole = request.clone().run()?;
        assert_begins(&partial, &whole, "b");
        assert_eq!(request.resume(&path).run()?, whole);
    }
    Ok(())
}

#[test]
fn a_time_limit_ends_a_run_even_in_warmup() -> ppl::Result<()> {
    for request in [short(&conjugate()), short(&smoothing())] {
        let fit = request.tune(1_000_000_000).time_limit(Duration::from_millis(20)).run()?;
        let stopped = |chain: &ppl::trace::Chain| chain.status == ChainStatus::Incomplete && chain.draws == 0;
        assert!(fit.chains().len() == 4 && fit.chains().iter().all(stopped));
        assert!(!fit.verdict().is_ok());
    }
    Ok(())
}

#[test]
fn a_run_in_many_short_slices_equals_an_unbroken_one() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let request = short(&smoothing()).chains(3).tune(300).draws(300);
    let mut limit = Duration::ZERO;
    while !request.clone().time_limit(limit).resume(&path).run()?.is_complete() {
        limit = limit * 3 / 2 + Duration::from_millis(1);
    }
    assert_eq!(Trace::load(&path)?, request.run()?);
    Ok(())
}

#[test]
fn a_resume_of_another_run_is_refused() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let request = || short(&conjugate());
    let stopped = request().time_limit(Duration::ZERO).store(&path).run()?;
    let (y, metadata) = ([Some(1.0), None, Some(3.0)], std::fs::read(path.join("zarr.json"))?);
    for (other, cause) in [
        (request().seed(2), "seed"),
        (request().tune(61), "tuning_steps"),
        (request().chains(3), "chain"),
        (request().sampler(Nuts::new().max_depth(9).into()), "sampler_options"),
        (request().initvals(Initvals::new().set("mu", 0.5)), "initvals"),
        (request().variables(["mu"]), "kept_variables"),
        (short(&Conjugate::new(y, 2.0)?), "prior_sd"),
        (short(&edited::Conjugate::new(y, 1.0)?), "model"),
    ] {
        let message = other.resume(&path).run().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(request().store(&path).run().is_err());
    assert_eq!(std::fs::read(path.join("zarr.json"))?, metadata);
    assert_eq!(Trace::load(&path)?, stopped);
    let unseeded = conjugate().sample().tune(60).draws(40).quiet(true);
    assert_eq!(unseeded.resume(&path).run()?, request().run()?);
    Ok(())
}

#[test]
fn a_chain_that_panics_midway_loses_no_other() -> ppl::Result<()> {
    let mut starts = vec![Initvals::new(); 4];
    starts[1] = Initvals::new().set("a", 120.0).set("b", 120.0);
    let error = short(&hooked(PANIC_FAR_OUT)).initvals(starts).run().unwrap_err();
    let message = error.to_string();
    assert!(message.contains("chain 1 failed") && message.contains("no table"), "{message}");
    let fit = error.into_trace()?;
    let lengths: Vec<usize> = fit.chains().iter().map(|chain| chain.draws).collect();
    assert_eq!(lengths, [40, 0, 40, 40]);
    assert_begins(&fit, &short(&hooked(PANIC_FAR_OUT)).run()?, "a");
    Ok(())
}

const ROLE: &str = "PPL_TEST_ROLE";
const STORE: &str = "PPL_TEST_STORE";

fn long_run() -> Sampling {
    short(&hooked(DAWDLE)).chains(2).tune(300).draws(5000)
}

/// Does nothing unless another test has started this binary again, with a role.
#[test]
fn child() -> ppl::Result<()> {
    let (Ok(role), Ok(path)) = (std::env::var(ROLE), std::env::var(STORE)) else {
        return Ok(());
    };
    match role.split(' ').collect::<Vec<_>>()[..] {
        ["long"] => {
            let fit = long_run().cancel_on_ctrl_c(true).resume(path).run()?;
            println!("complete: {}", fit.is_complete());
        }
        ["wide"] => {
            let error = short(&Wide::<40>::new()?).chains(2).draws(400).store(path).run();
            let error = error.unwrap_err();
            println!("{error}\ncomplete: {}", error.trace().unwrap().is_complete());
        }
        ["short"] => {
            short(&smoothing()).chains(5).quiet(false).store(path).run()?;
            short(&smoothing()).chains(1).quiet(false).run()?;
        }
        ["slow", quiet] => {
            let request = || long_run().quiet(quiet == "quiet").time_limit(Duration::from_millis(1200));
            request().run()?;
            request().run()?;
        }
        ["saving"] => {
            let fit = short(&conjugate()).run()?;
            loop {
                fit.save(&path)?;
            }
        }
        ["memory", tune, draws] => {
            let request = short(&Wide::<1000>::new()?).chains(1).tune(tune.parse().unwrap());
            request.draws(draws.parse().unwrap()).store(path).run()?;
            println!("{}", std::fs::read_to_string("/proc/self/status")?);
        }
        _ => panic!("no role {role}"),
    }
    Ok(())
}

/// `launcher` is the command, if any, that the test binary is given to.
fn child_command(launcher: &[&str], role: &str, path: &Path) -> Command {
    let binary = std::env::current_exe().unwrap();
    let mut command = Command::new(launcher.first().map_or(binary.as_path(), Path::new));
    if let [_, arguments @ ..] = launcher {
        command.args(arguments).arg(&binary);
    }
    command.args(["--exact", "long_runs::child", "--nocapture"]);
    command.env(ROLE, role).env(STORE, path);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The standard output and standard error of a child that must succeed.
fn output_of(child: Child) -> [String; 2] {
    let output = child.wait_with_output().unwrap();
    let text = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{text:?}");
    text
}

fn stored_draws(path: &Path) -> Option<usize> {
    Some(Trace::load(path).ok()?.chains().iter().map(|chain| chain.draws).sum())
}

fn wait_until(child: &mut Child, mut ready: impl FnMut() -> bool) {
    while !ready() {
        if child.try_wait().unwrap().is_some() {
            panic!("the child ended early: {:?}", child.stderr.take().map(std::io::read_to_string));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_killed_run_opens_incomplete_and_resumes_to_the_same_draws() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let whole = long_run().run()?;
    // The first kill comes as soon as the store opens, and each later one once it has grown.
    let mut held = None;
    for _ in 0..3 {
        let mut child = child_command(&[], "long", &path).spawn()?;
        wait_until(&mut child, || stored_draws(&path) > held);
        child.kill()?;
        child.wait()?;
        held = stored_draws(&path);
        let partial = Trace::load(&path)?;
        assert!(!partial.is_complete());
        assert_begins(&partial, &whole, "a");
    }
    assert_eq!(long_run().resume(&path).run()?, whole);
    Ok(())
}

#[test]
fn what_a_killed_save_leaves_is_cleared_by_the_next() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let names = || std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name());
    let has_draft = || names().any(|name| name.to_string_lossy().starts_with(".ppl-partial-"));
    while !has_draft() {
        let mut child = child_command(&[], "saving", &path).spawn()?;
        wait_until(&mut child, has_draft);
        child.kill()?;
        child.wait()?;
    }
    short(&conjugate()).run()?.save(&path)?;
    assert!(names().eq(["fit.zarr"]));
    Ok(())
}

#[test]
#[cfg(unix)]
fn ctrl_c_ends_the_run_and_not_the_process() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    let mut child = child_command(&[], "long", &path).spawn()?;
    wait_until(&mut child, || stored_draws(&path).is_some());
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status()?;
    assert!(output_of(child)[0].contains("complete: false"));
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_an_error_and_the_run_resumes() -> ppl::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("fit.zarr");
    // A limit on the size of files makes writes fail part-way, as a full disk does.
    let limited = ["sh", "-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" \"$@\""];
    let [said, _] = output_of(child_command(&limited, "wide", &path).spawn()?);
    assert!(said.contains("chain 1 failed") && said.contains("complete: false"), "{said}");
    let request = short(&Wide::<40>::new()?).chains(2).draws(400);
    assert!(!Trace::load(&path)?.is_complete());
    assert_eq!(request.clone().resume(&path).run()?, request.run()?);
    Ok(())
}

#[test]
fn other_processes_and_thread_counts_give_the_same_draws_and_no_bars() -> ppl::Result<()> {
    let expected = short(&smoothing()).chains(5).run()?;
    for threads in ["1", "4"] {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("fit.zarr");
        let child = child_command(&[], "short", &path).env("RAYON_NUM_THREADS", threads).spawn()?;
        let [_, said] = output_of(child);
        assert_eq!(Trace::load(&path)?, expected);
        assert!(said.contains(&expected.verdict().to_string()), "{said}");
        assert!(said.matches("[profile.dev]").count() <= 1, "{said}");
        assert!(!said.contains(['\r', '\u{1b}']), "{said}");
    }
    Ok(())
}

#[test]
fn slow_fits_say_once_how_to_optimise_the_build() -> ppl::Result<()> {
    let [loud, quiet] = ["slow loud", "slow quiet"].map(|role| child_command(&[], role, Path::new("unused")).spawn());
    let notes = [loud?, quiet?].map(|child| output_of(child)[1].matches("[profile.dev]").count());
    assert_eq!(notes, [usize::from(ppl::__private::IS_UNOPTIMISED), 0]);
    Ok(())
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow"]
fn memory_grows_with_neither_warmup_nor_streamed_draws() -> ppl::Result<()> {
    let peak_kilobytes = |role: &str| -> ppl::Result<f64> {
        let folder = tempfile::tempdir()?;
        let [status, _] = output_of(child_command(&[], role, &folder.path().join("fit")).spawn()?);
        let after = status.split("VmHWM:").nth(1).unwrap();
        Ok(after.split_whitespace().next().unwrap().parse().unwrap())
    };
    // Both warm-ups are long enough to afford the widest search for a metric, whose workspace is
    // fixed. Keeping the extra draws would take 2.4 GB and 144 MB.
    for (short, long) in [("100000 2000", "400000 2000"), ("1000 2000", "1000 20000")] {
        let (base, peak) = (peak_kilobytes(&format!("memory {short}"))?, peak_kilobytes(&format!("memory {long}"))?);
        assert!(peak < base + 10_000.0, "{base} kB for {short}, but {peak} kB for {long}");
    }
    Ok(())
}
