//! Rank 0's side of the conversation, which the threads of all its chains share.
//!
//! A thread must not hold the lock while it works on its own rank's rows: waiting for their shards, it may take up
//! another chain, which would then wait for that lock for ever. So rank 0 adds zeros to each sum, and whichever thread
//! next needs the ranks can finish it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use serde_json::Value;

use super::order::{BEFORE_GRADIENT, Order, terms_from_json, terms_to_json};
use super::world::{World, by_rank};
use crate::backends::choice::{Backend, Gradient};
use crate::base::error::{Error, ErrorKind, Result, contain, refuse};
use crate::program::erased::ErasedModel;
use crate::program::sharding::Shards;
use crate::program::terms::Terms;

pub(crate) struct Leader {
    pub(super) world: World,
    /// The model on this rank's rows, and on none.
    pub own: ErasedModel,
    pub no_rows: ErasedModel,
    conversation: Mutex<Conversation>,
}

/// The sum of the other ranks' answers, or why there is none.
pub(super) type Reply = Arc<OnceLock<Result<Vec<f64>, String>>>;

struct Conversation {
    is_over: bool,
    /// Where the answer to the last order goes, if it has not been collected.
    awaited: Option<Reply>,
    message: Vec<f64>,
    zeros: Vec<f64>,
}

impl Leader {
    pub fn new(world: World, own: ErasedModel, no_rows: ErasedModel) -> Self {
        let (message, zeros) = (vec![0.0; 1 + own.bound.dim()], vec![0.0; BEFORE_GRADIENT + own.bound.dim()]);
        Self {
            world,
            own,
            no_rows,
            conversation: Mutex::new(Conversation { is_over: false, awaited: None, message, zeros }),
        }
    }

    fn lock(&self) -> MutexGuard<'_, Conversation> {
        self.conversation.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Sets the other ranks to work, and returns at once.
    pub(super) fn ask(&self, backend: Backend, gradient: Gradient, position: &[f64]) -> Result<Reply> {
        let mut conversation = self.lock();
        conversation.send(self.world, Order::Gradient(backend, gradient), position)?;
        Ok(Arc::clone(conversation.awaited.insert(Reply::default())))
    }

    /// The sum of their log densities, and that of their gradients.
    pub(super) fn answer<'a>(&self, reply: &'a Reply) -> Result<(f64, &'a [f64])> {
        let mut conversation = self.lock();
        if reply.get().is_none() {
            conversation.collect(self.world);
        }
        match reply.get().expect("an answer is collected before the next order is given") {
            Ok(sum) => Ok((sum[1], &sum[BEFORE_GRADIENT..])),
            Err(cause) => Err(Error::new(ErrorKind::Run, cause)),
        }
    }

    /// Lets the other ranks go on. After this it makes no call to MPI, and every request fails.
    pub fn release(&self) {
        let mut conversation = self.lock();
        conversation.is_over |= conversation.send(self.world, Order::Release, &[]).is_ok();
    }

    fn terms_of_ranks(&self, position: &[f64]) -> Result<Vec<Terms>> {
        let own = contain(|| Ok(terms_to_json(self.own.terms(position))));
        let mut conversation = self.lock();
        conversation.send(self.world, Order::Terms, position)?;
        Ok(self.world.exchange(own)?.iter().map(terms_from_json).collect())
    }
}

impl Conversation {
    fn send(&mut self, world: World, order: Order, position: &[f64]) -> Result<()> {
        if self.is_over {
            return refuse(
                "the other ranks have gone on, since the `Sharded` model was dropped: keep it while it is used",
            );
        }
        self.collect(world);
        self.message[0] = order.code();
        self.message[1..][..position.len()].copy_from_slice(position);
        world.broadcast(&mut self.message);
        Ok(())
    }

    fn collect(&mut self, world: World) {
        let Some(reply) = self.awaited.take() else { return };
        let mut sum = self.zeros.clone();
        world.sum(&self.zeros, &mut sum);
        let answer = match sum[0] {
            0.0 => Ok(sum),
            _ => {
                self.send(world, Order::Explain, &[]).and_then(|()| Ok(world.exchange(Ok(Value::Null)).map(|_| sum)?))
            }
        };
        reply.get_or_init(|| answer.map_err(|error| error.to_string()));
    }
}

impl Shards for Leader {
    fn add_terms(&self, position: &[f64], terms: &mut Terms) {
        let ranks = match self.terms_of_ranks(position) {
            Ok(ranks) => ranks,
            Err(error) => {
                terms.values.fill(f64::NAN);
                return terms.broken.push(error.to_string());
            }
        };
        let shared = self.no_rows.terms(position).values;
        for rank in &ranks {
            let parts = terms.values.iter_mut().zip(&rank.values).zip(&shared).filter(|(_, shared)| shared.is_finite());
            parts.for_each(|((total, own), shared)| *total += own - shared);
            terms.failed_solvers.extend(&rank.failed_solvers);
            terms.invalid_argument = terms.invalid_argument.take().or(rank.invalid_argument.clone());
        }
        terms.broken = by_rank(&Vec::from_iter(ranks.into_iter().map(|rank| rank.broken)));
    }
}
