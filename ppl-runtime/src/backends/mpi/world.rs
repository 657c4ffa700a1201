//! The calls to MPI.
//!
//! Any that fails ends the whole job, as MPI's default error handler has it, so none returns an error of MPI's.

use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::datatype::PartitionMut;
use mpi::environment::Universe;
use mpi::request::{Request, Scope, scope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};
use serde_json::{Value, json};

use crate::base::error::{Error, ErrorKind, Result, refuse};

/// Where the launchers of MPICH, Open MPI and Slurm put the number of ranks.
const LAUNCHED: [&str; 3] = ["PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"];

/// The kinds of error that keep their kind on the way to another rank.
const KINDS: [ErrorKind; 4] = [ErrorKind::Other, ErrorKind::Data, ErrorKind::Request, ErrorKind::Run];

/// All the ranks. Each must make the same calls in the same order, and from one thread at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct World {
    pub rank: usize,
    pub count: usize,
}

/// Why an exchange gave no values. Every rank learns the same.
pub(crate) enum Breach {
    Failed(Error),
    /// A rank has made its last call, so no other may make another.
    Left(Error),
}

impl From<Breach> for Error {
    fn from(breach: Breach) -> Self {
        let (Breach::Failed(error) | Breach::Left(error)) = breach;
        error
    }
}

impl World {
    /// MPI ends when the `Universe` is dropped, which must be on this thread.
    pub fn join() -> Result<(Self, Universe)> {
        let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
            return refuse("MPI has been started already, and a process can start it only once: keep one `Ranks`");
        };
        if threading < Threading::Serialized {
            return refuse("this MPI cannot be called from several threads in turn (MPI_THREAD_SERIALIZED)");
        }
        let world = Self { rank: universe.world().rank() as usize, count: universe.world().size() as usize };
        // Under another MPI's launcher each process believes itself alone, and would fit its own rows as if they were all.
        let launched = LAUNCHED.iter().find_map(|name| std::env::var(name).ok()?.parse::<usize>().ok());
        if let Some(launched) = launched.filter(|&launched| launched > 1 && world.count == 1) {
            return refuse(format!(
                "{launched} ranks were launched, but MPI finds this one alone: launch with the `mpirun` of the MPI that \
                 the program was built with"
            ));
        }
        Ok((world, universe))
    }

    /// Sends rank 0's values to all.
    pub fn broadcast(self, values: &mut [f64]) {
        let all = SimpleCommunicator::world();
        scope(|scope| wait(all.process_at_rank(0).immediate_broadcast_into(scope, values)));
    }

    /// Adds up every rank's `own` in rank 0's `total`. The others' `total` is not used.
    pub fn sum(self, own: &[f64], total: &mut [f64]) {
        let (all, add) = (SimpleCommunicator::world(), SystemOperation::sum());
        match self.rank {
            0 => scope(|scope| wait(all.process_at_rank(0).immediate_reduce_into_root(scope, own, total, add))),
            _ => scope(|scope| wait(all.process_at_rank(0).immediate_reduce_into(scope, own, add))),
        }
    }

    /// Gives each rank the values of all, in order, unless any has an error.
    pub fn exchange(self, own: Result<Value>) -> Result<Vec<Value>, Breach> {
        let failure = |error: Error| json!({"error": error.to_string(), "kind": KINDS.iter().position(|&kind| kind == error.kind())});
        let mut all =
            self.gather(&own.map_or_else(failure, |value| json!({"value": value}))).map_err(Breach::Failed)?;
        if let Some(rank) = all.iter().position(Value::is_null) {
            let message = format!("rank {rank} has left the job; if it met an error, it reports that itself");
            return Err(Breach::Left(Error::new(ErrorKind::Run, message)));
        }
        let Some(first) = all.iter().find(|own| own["error"].is_string()) else {
            return Ok(all.iter_mut().map(|own| own["value"].take()).collect());
        };
        let kind = first["kind"].as_u64().and_then(|kind| KINDS.get(kind as usize)).unwrap_or(&ErrorKind::Other);
        let messages = Vec::from_iter(all.iter().map(|own| Vec::from_iter(own["error"].as_str().map(str::to_owned))));
        Err(Breach::Failed(Error::new(*kind, by_rank(&messages).join("\n"))))
    }

    /// A rank's last call. It pairs with whatever exchange the others come to next, or with their own last calls.
    pub fn leave(self) {
        drop(self.gather(&Value::Null));
    }

    fn gather(self, own: &Value) -> Result<Vec<Value>> {
        let (all, own) = (SimpleCommunicator::world(), own.to_string().into_bytes());
        let (length, mut lengths) = (own.len() as u64, vec![0_u64; self.count]);
        scope(|scope| wait(all.immediate_all_gather_into(scope, &length, &mut lengths[..])));
        let Ok(total) = i32::try_from(lengths.iter().sum::<u64>()) else {
            return refuse("the ranks' labels and pinned values come to over 2 GiB, which MPI cannot send at once");
        };
        let counts = Vec::from_iter(lengths.iter().map(|&length| length as i32));
        let starts = Vec::from_iter(counts.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count))));
        let mut bytes = vec![0_u8; total as usize];
        let mut parts = PartitionMut::new(&mut bytes[..], &counts[..], &starts[..]);
        scope(|scope| wait(all.immediate_all_gather_varcount_into(scope, &own[..], &mut parts)));
        let read = |(&start, &count): (&i32, &i32)| serde_json::from_slice(&bytes[start as usize..][..count as usize]);
        let values: Result<_, _> = starts.iter().zip(&counts).map(read).collect();
        values.or_else(|_| refuse("the ranks cannot read each other's messages: they must all run the same program"))
    }
}

/// The sentences of each rank. One that all have is given once, and any other names its rank.
pub(crate) fn by_rank(sentences: &[Vec<String>]) -> Vec<String> {
    const LISTED: usize = 8;
    let is_common = |sentence: &&String| sentences.iter().all(|own| own.contains(sentence));
    let named = sentences.iter().enumerate().flat_map(|(rank, own)| {
        own.iter().filter(|sentence| !is_common(sentence)).map(move |sentence| format!("on rank {rank}: {sentence}"))
    });
    let mut named = Vec::from_iter(named);
    if named.len() > LISTED {
        let more = named.drain(LISTED..).count();
        named.push(format!("and {more} more on other ranks"));
    }
    sentences.iter().take(1).flatten().filter(is_common).cloned().chain(named).collect()
}

/// JSON has no NaN or infinity, so numbers travel as their bits.
pub(crate) fn reals_to_json(values: &[f64]) -> Value {
    values.iter().map(|value| value.to_bits()).collect()
}

pub(crate) fn reals_from_json(bits: &Value) -> Vec<f64> {
    bits.as_array().into_iter().flatten().map(|bits| bits.as_u64().map_or(f64::NAN, f64::from_bits)).collect()
}

/// MPI's own wait holds on to its core, which starves any rank or thread that shares it.
fn wait<'a, D: ?Sized, S: Scope<'a>>(mut request: Request<'a, D, S>) {
    // A nap is short beside the wait that earns it, so it adds under a percent.
    const PATIENCE: Duration = Duration::from_millis(50);
    const NAP: Duration = Duration::from_micros(200);
    let began = Instant::now();
    while let Err(pending) = request.test() {
        request = pending;
        if began.elapsed() < PATIENCE { std::thread::yield_now() } else { std::thread::sleep(NAP) }
    }
}
