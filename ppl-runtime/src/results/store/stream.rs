//! A store that a run fills as it goes, and can resume.
//!
//! Arrays have their final shape from the start, and a chunk first appears full of padding, so the
//! store is valid Zarr at every moment. Rows count once their chain's [`Progress`] says so.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::draft::clear_abandoned;
use super::files::during;
use super::gaps;
use super::lock::{Lock, PRIVATE};
use super::manifest::Manifest;
use super::place::{Replacement, is_vacant};
use super::progress::Progress;
use super::read::{self, Opened};
use super::same_run::check_same_run;
use super::site::Site;
use super::write::{Contents, Stage};
use super::writer::ChainWriter;
use crate::base::error::{Result, refusal, storage};
use crate::base::warnings::Warnings;
use crate::results::trace::array::{Array, Source};
use crate::results::trace::attribute::Attribute;
use crate::results::trace::chain::{Chain, ChainStatus};
use crate::results::trace::group::Group;
use crate::results::trace::groups::Trace;
use crate::results::trace::layout::Layout;
use crate::results::trace::values::Values;

/// All that a run will write.
pub(crate) struct StreamPlan {
    pub groups: Vec<StreamGroup>,
    /// The number of each chain.
    pub chains: Vec<usize>,
    /// Groups that are known at the start: the data.
    pub fixed: Trace,
}

pub(crate) struct StreamGroup {
    /// The name and attributes.
    pub group: Group,
    /// `None` for a single row a chain, with no `draw` axis.
    pub draws: Option<usize>,
    /// What one row holds.
    pub layouts: Vec<Layout>,
}

/// Stands for values that have not been drawn yet.
struct Planned;

impl Source for Planned {
    fn read(&self, layout: &Layout) -> Result<Values> {
        Err(storage(format!("`{}` has not been drawn yet", layout.name)))
    }
}

impl StreamPlan {
    /// The groups of the finished store, the streamed ones first.
    fn into_groups(self) -> Vec<Group> {
        let unstarted = |&number| Chain::new(number, 0, ChainStatus::Incomplete);
        let streamed = self.groups.into_iter().map(|StreamGroup { group, draws, layouts }| {
            let mut leading = vec![("chain", self.chains.len())];
            leading.extend(draws.map(|draws| ("draw", draws)));
            let array = |layout: Layout| Array::lazy(layout.led_by(&leading), Arc::new(Planned));
            let group = group.with_chains(self.chains.iter().map(unstarted).collect());
            group.with_arrays(layouts.into_iter().map(array))
        });
        streamed.chain(self.fixed.groups).collect()
    }
}

pub(crate) struct Stream {
    root: PathBuf,
    contents: Contents,
    lock: Arc<Lock>,
    failures: Vec<(usize, String)>,
    /// The groups of a resumed run that has more to draw.
    unfinished: Option<Vec<Group>>,
}

impl Stream {
    /// Starts a store. It may replace a finished trace, but never a run that could be resumed.
    pub fn create(path: &Path, plan: StreamPlan) -> Result<Self> {
        Self::build(path, plan).map_err(|error| during("stream to", path, error))
    }

    fn build(path: &Path, plan: StreamPlan) -> Result<Self> {
        let replacement = Replacement::begin(path)?;
        let (root, draft) = (replacement.target.clone(), &replacement.draft.path);
        if replacement.old.is_some() && !read::open(&root)?.trace.is_complete() {
            return Err(storage("it holds an unfinished run: resume that, delete it, or choose another path"));
        }
        let (numbers, streamed) = (plan.chains.clone(), plan.groups.len());
        let groups = gaps::set_aside(&plan.into_groups())?;
        if let Some(array) = groups.iter().flat_map(|group| &group.arrays).find(|array| is_too_large(array)) {
            return Err(refusal(format!("{array:?} is too large for any disk")));
        }
        let mut contents = Contents::create(draft, &groups, streamed)?;
        fs::create_dir(draft.join(PRIVATE))?;
        for (position, &number) in numbers.iter().enumerate() {
            let chain = Chain::new(number, 0, ChainStatus::Incomplete);
            let (rows, checksums, checkpoint) = (vec![0; streamed], Vec::new(), Vec::new());
            let progress = Progress { chain, rows, checksums, missing_integers: false, checkpoint };
            progress.write(Site::Draft(draft), position)?;
        }
        contents.manifest.streamed = Some(numbers);
        contents.write_metadata(Site::Draft(draft), &groups, Stage::Running)?;
        replacement.commit()?;
        // Only now, since Windows cannot rename a folder that holds an open file.
        let lock = Arc::new(Lock::take(&root, &contents.manifest)?);
        Ok(Self { root, contents, lock, failures: Vec::new(), unfinished: None })
    }

    /// Reopens the store of the same plan, as yet unchanged, or starts one if nothing is there.
    pub fn resume(path: &Path, plan: StreamPlan) -> Result<Self> {
        let reopen = || {
            if is_vacant(path)? {
                return Self::build(path, plan);
            }
            let root = path.canonicalize()?;
            let lock = Arc::new(Lock::take(&root, &Manifest::read(&root)?)?);
            let opened = read::open(&root)?;
            let (chains, streamed) = (plan.chains.clone(), plan.groups.len());
            check_same_run(&opened, &chains, &plan.into_groups(), streamed)?;
            opened.verify()?;
            clear_abandoned(&root.join(PRIVATE));
            root.parent().into_iter().for_each(clear_abandoned);
            let Opened { trace, contents, .. } = opened;
            let unfinished = (!trace.is_complete()).then_some(trace.groups);
            Ok(Self { root, contents, lock, failures: Vec::new(), unfinished })
        };
        reopen().map_err(|error| during("resume", path, error))
    }

    /// An attribute of the run at `path`; `None` also if nothing is there.
    pub fn stored_attribute(path: &Path, name: &str) -> Result<Option<Attribute>> {
        let find = || match is_vacant(path)? {
            true => Ok(None),
            false => Ok(read::open(path)?.trace.attribute(name).cloned()),
        };
        find().map_err(|error| during("resume", path, error))
    }

    /// The writer of the chain at this position, which goes on from its last commit.
    pub fn chain(&self, position: usize) -> Result<ChainWriter> {
        let writer = ChainWriter::open(&self.root, &self.contents, position, Arc::clone(&self.lock));
        writer.map_err(|error| during("stream to", &self.root, error))
    }

    /// Tells other readers that the chains' lengths are about to change.
    pub fn begin(&self) -> Result<()> {
        let mark = |groups: &Vec<Group>| self.contents.write_metadata(Site::Live(&self.root), groups, Stage::Running);
        self.unfinished.iter().try_for_each(mark).map_err(|error| during("resume", &self.root, error))
    }

    /// Marks a chain as failed when the stream finishes, whether or not its writer could.
    pub fn fail(&mut self, position: usize, cause: impl Into<String>) {
        self.failures.push((position, cause.into()));
    }

    /// Gives what was committed, left on disk. That needs no room on the disk: if the store cannot
    /// be brought up to date, the trace carries a warning.
    pub fn finish(self, sampling_seconds: f64) -> Result<Trace> {
        let Self { root, failures, lock: _lock, .. } = self;
        let opened = read::open(&root).map_err(|error| during("read back", &root, error))?;
        let Opened { trace, mut contents, mut progress, .. } = opened;
        let (mut groups, mut outcome) = (trace.groups, Ok(()));
        let streamed = progress.first().map_or(0, |progress| progress.rows.len());
        for (position, cause) in failures {
            let status = ChainStatus::Failed(cause);
            groups[..streamed].iter_mut().for_each(|group| group.chains[position].status = status.clone());
            progress[position].chain.status = status;
            outcome = outcome.and(progress[position].write(Site::Live(&root), position));
        }
        if let Some(posterior) = groups.iter_mut().find(|group| group.name == "posterior") {
            let earlier = posterior.attribute("sampling_time").and_then(Attribute::as_f64);
            let total = earlier.unwrap_or(0.0) + sampling_seconds;
            posterior.attributes.insert("sampling_time".to_owned(), total.into());
        }
        let whole = |progress: &Progress| progress.chain.status == ChainStatus::Complete && !progress.missing_integers;
        let masked = !progress.iter().all(whole);
        contents.headers[..streamed].iter_mut().flatten().for_each(|header| header.masked = masked);
        if let Err(error) = outcome.and(contents.write_metadata(Site::Live(&root), &groups, Stage::Settled)) {
            let warning = format!("The store `{}` could not be marked as finished: {error}.", root.display());
            groups[0] = groups[0].clone().with_warnings(&Warnings::from_iter([warning]));
        }
        groups.retain(|group| !group.arrays.is_empty());
        Ok(Trace::from_groups(gaps::put_back(groups)))
    }
}

fn is_too_large(array: &Array) -> bool {
    array.shape().iter().map(|&extent| extent.max(1) as f64).product::<f64>() > 1e17
}
