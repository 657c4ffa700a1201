//! `Ranks`, and the model whose rows they share.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use mpi::environment::Universe;

use super::approximation::{Laplace, Optimise, Pathfinder};
use super::density::Density;
use super::model::Model;
use super::sampling::Sampling;
use crate::backends::mpi::leader::Leader;
use crate::backends::mpi::world::{Breach, World};
use crate::base::error::{Error, ErrorKind, Result};
use crate::data::named::Data;
use crate::program::erased::Unbound;
use crate::run::sharding;

/// The processes of an MPI job, which [`shard`](Self::shard) a model's rows among them.
///
/// Dropping it waits for the other ranks and ends MPI. If they are still to shard a model, they get an error.
/// `docs/mpi.md` in the repository has an example.
pub struct Ranks {
    world: World,
    /// On rank 0, what the other ranks served last.
    leader: Option<Arc<Leader>>,
    /// Why the ranks can no longer talk, once one has left.
    parted: Option<String>,
    _universe: Universe,
    /// MPI must end on the thread that started it.
    _stays_on_its_thread: PhantomData<*const ()>,
}

impl Ranks {
    /// Starts MPI. A program that was not launched by `mpirun` is a job of one rank.
    ///
    /// # Errors
    ///
    /// If MPI was started before, in this process, or the launcher is another MPI's.
    pub fn join() -> Result<Self> {
        let (world, universe) = World::join()?;
        Ok(Self { world, leader: None, parted: None, _universe: universe, _stays_on_its_thread: PhantomData })
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.world.rank
    }

    /// How many ranks there are.
    pub fn count(&self) -> usize {
        self.world.count
    }

    /// Binds a model to the rows of all ranks. Each must call it, with its own rows along `dim` and the whole of all
    /// other data.
    ///
    /// Rank 0 gets the model. The others work for it until it is dropped, and then get `None`.
    ///
    /// # Errors
    ///
    /// On every rank: if the model's rows cannot be divided along `dim`, any rank's data does not fit it, the ranks'
    /// other data differs, or a rank has left.
    pub fn shard<M: Model>(&mut self, data: &Data, dim: &str) -> Result<Option<Sharded<'_, M>>> {
        self.release();
        if let Some(cause) = &self.parted {
            return Err(Error::new(ErrorKind::Run, cause));
        }
        let lead = sharding::shard(self.world, &Unbound::of::<M>(), data, dim).inspect_err(|breach| {
            if let Breach::Left(cause) = breach {
                self.parted = Some(cause.to_string());
            }
        })?;
        Ok(lead.map(|(bound, leader)| {
            self.leader = Some(leader);
            Sharded { model: M::from_bound(bound), ranks: self }
        }))
    }

    fn release(&mut self) {
        if let Some(leader) = self.leader.take() {
            leader.release();
        }
    }
}

impl Drop for Ranks {
    fn drop(&mut self) {
        self.release();
        if self.parted.is_none() {
            self.world.leave();
        }
    }
}

impl fmt::Debug for Ranks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ranks").field("rank", &self.rank()).field("count", &self.count()).finish()
    }
}

/// A model whose rows lie on all the [`Ranks`]. It has those methods of [`Model`] that need only its density.
///
/// Their results hold nothing that runs along the rows. To predict, bind the model to some rows as usual.
#[derive(Debug)]
pub struct Sharded<'a, M> {
    /// It is bound to no rows, so its other methods must stay out of reach.
    model: M,
    ranks: &'a mut Ranks,
}

impl<M: Model> Sharded<'_, M> {
    /// As [`Model::sample`].
    pub fn sample(&self) -> Sampling {
        self.model.sample()
    }

    /// As [`Model::optimise`]. The point's arrays along the rows are empty.
    pub fn optimise(&self) -> Optimise<M::Point> {
        self.model.optimise()
    }

    /// As [`Model::laplace`].
    pub fn laplace(&self) -> Laplace {
        self.model.laplace()
    }

    /// As [`Model::pathfinder`].
    pub fn pathfinder(&self) -> Pathfinder {
        self.model.pathfinder()
    }

    /// As [`Model::density`].
    pub fn density(&self) -> Density {
        self.model.density()
    }
}

impl<M> Drop for Sharded<'_, M> {
    fn drop(&mut self) {
        self.ranks.release();
    }
}
