//! Runs a test's own body on each rank of a job, by launching this program again.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use ppl::prelude::*;

/// Set on the ranks, to a folder that they share with the test.
const FOLDER: &str = "PPL_TEST_FOLDER";

/// After this many seconds, MPICH's and Open MPI's launchers end a job whose ranks wait for each other.
const DEADLINE: &str = "120";

/// Waiting ranks keep a core busy, so jobs take turns.
static TURN: Mutex<()> = Mutex::new(());

/// On a rank, the job and the folder. In the test that launches them, nothing.
pub fn as_rank() -> Option<(Ranks, PathBuf)> {
    std::env::var_os(FOLDER).map(|folder| (Ranks::join().unwrap(), folder.into()))
}

pub struct Job {
    pub launcher: Child,
    _turn: MutexGuard<'static, ()>,
}

impl Job {
    /// Runs the calling test on each rank.
    pub fn start(ranks: usize, folder: &Path) -> Self {
        let (turn, test) = (TURN.lock().unwrap_or_else(PoisonError::into_inner), std::thread::current());
        let launcher = Command::new("sh")
            .args(["-c", r#"exec mpirun "$@" 2>&1"#, "sh", "-n", &ranks.to_string()])
            .arg(std::env::current_exe().unwrap())
            .args(["--exact", test.name().unwrap(), "--nocapture"])
            .envs([("MPIEXEC_TIMEOUT", DEADLINE), ("RAYON_NUM_THREADS", "2"), ("UCX_TLS", "self,sm")])
            .env(FOLDER, folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { launcher, _turn: turn }
    }

    /// Whether the job succeeded, and all that it printed.
    pub fn finish(mut self) -> (bool, String) {
        let mut printed = String::new();
        self.launcher.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
        (self.launcher.wait().unwrap().success(), printed)
    }

    /// Demands that the test passed on so many ranks.
    #[track_caller]
    pub fn passes_on(self, ranks: usize) -> String {
        let (has_succeeded, printed) = self.finish();
        assert!(has_succeeded && printed.matches("1 passed").count() == ranks, "{printed}");
        printed
    }
}

/// Gives what the job printed, except on its ranks.
#[track_caller]
pub fn on_ranks(count: usize, body: impl FnOnce(Ranks, &Path)) -> Option<String> {
    if let Some((ranks, folder)) = as_rank() {
        assert_eq!(ranks.count(), count);
        body(ranks, &folder);
        return None;
    }
    let folder = tempfile::tempdir().unwrap();
    Some(Job::start(count, folder.path()).passes_on(count))
}

#[track_caller]
pub fn assert_says<T>(result: ppl::Result<T>, parts: &[&str]) {
    let message = result.err().expect("it must be refused").to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message}");
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?}\n{expected:?}");
}

/// The log density, then its gradient, at an arbitrary point.
pub fn at_point(density: &mut Density, point: usize) -> Vec<f64> {
    let position = Vec::from_iter((0..density.dim()).map(|at| ((7 * at + 3 * point + 1) as f64).sin()));
    let mut found = vec![0.0; 1 + position.len()];
    found[0] = density.try_logp_grad(&position, &mut found[1..]).unwrap();
    found
}
