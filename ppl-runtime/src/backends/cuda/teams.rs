//! How many threads share each piece of work, so that together they fill the card.
//!
//! A density's teams decide how its sums round, so they depend on the data and the card alone.

use std::cell::Cell;

use ppl_abi::WorkPlan;

use super::driver::{Memory, Stream};
use crate::base::error::Result;

/// The most warps in a block, and as many as a multiprocessor holds when each thread has 128 registers.
pub(super) const MOST_WARPS: usize = 16;
/// Teams of one warp share a block with this many in all.
const WARPS_IN_SHARED_BLOCK: usize = 4;
const FEWEST_WARPS_IN_CREW: usize = 4;
/// A shard needs this many rows to outweigh the cost of adding up its lanes.
const ROWS_PER_SHARD: f64 = 192.0;
/// What a light row costs a processor, to weigh the loops within heavier ones.
const CYCLES_PER_ROW: f64 = 4.0;
/// One warp does these in about the time that a launch takes.
const ROWS_FOR_ONE_WARP: f64 = 1024.0;
/// Each warp of a crew should have at least this many passes.
const FEWEST_PASSES: usize = 4;
/// A barrier between blocks takes microseconds, so one block keeps the work until each warp has this many.
const PASSES_IN_ONE_BLOCK: usize = 48;

/// The blocks of one launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub columns: usize,
    /// The blocks in a column. If there are several they may wait for one another, so all must fit on the card.
    pub blocks: usize,
    /// The rows of 32 threads in a block.
    pub warps: usize,
}

impl Grid {
    /// Blocks that never meet.
    pub fn of(columns: usize, warps: usize) -> Self {
        Self { columns, blocks: 1, warps }
    }
}

/// The threads that share one piece of work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Team {
    pub blocks: usize,
    /// In each block.
    pub warps: usize,
}

thread_local! {
    static FORCED: Cell<Option<Team>> = const { Cell::new(None) };
}

/// Gives all that `work` opens on this thread teams of one size, so that small tests reach the code for large ones.
pub fn with_teams_of<T>(blocks: usize, warps: usize, work: impl FnOnce() -> T) -> T {
    let outer = FORCED.replace(Some(Team { blocks: blocks.max(1), warps: warps.clamp(1, MOST_WARPS) }));
    let result = work();
    FORCED.set(outer);
    result
}

impl Team {
    const WARP: Self = Self { blocks: 1, warps: 1 };

    /// One of `teams` that share the card, with work that one warp would do in so many passes.
    pub fn sharing(passes: usize, teams: usize, multiprocessors: usize) -> Self {
        if let Some(forced) = FORCED.get() {
            return Self { blocks: forced.blocks.min(multiprocessors / teams).max(1), ..forced };
        }
        let useful = passes / FEWEST_PASSES;
        let warps = useful.min(MOST_WARPS * multiprocessors / teams).clamp(1, MOST_WARPS);
        let blocks = match passes > MOST_WARPS * PASSES_IN_ONE_BLOCK {
            true => (useful / MOST_WARPS).min(multiprocessors / teams).max(1),
            false => 1,
        };
        Self { blocks, warps }
    }

    /// The same for one shard of a density, where a few warps would gain less than their barriers cost.
    pub fn for_density(work: &WorkPlan, dim: usize, shards: usize, teams: usize, multiprocessors: usize) -> Self {
        let rows = work.divided_rows / shards as f64 + work.repeated_work + dim as f64;
        let rows = rows.max(work.cycles / CYCLES_PER_ROW / shards as f64);
        let team = Self::sharing(rows as usize / 32, teams, multiprocessors);
        let is_quick = rows < ROWS_FOR_ONE_WARP && FORCED.get().is_none();
        if is_quick || team.warps < FEWEST_WARPS_IN_CREW { Self::WARP } else { team }
    }

    /// The most such teams in one launch.
    pub fn most_at_once(self, multiprocessors: usize) -> usize {
        if self.blocks > 1 { multiprocessors / self.blocks } else { usize::MAX }
    }

    /// With a column of blocks for each team.
    pub fn grid(self, teams: usize) -> Grid {
        Grid { columns: teams, blocks: self.blocks, warps: self.warps }
    }

    /// The same, but that teams of one warp share blocks.
    pub fn density_grid(self, teams: usize) -> Grid {
        match self {
            Self::WARP => Grid::of(teams.div_ceil(WARPS_IN_SHARED_BLOCK), WARPS_IN_SHARED_BLOCK),
            _ => self.grid(teams),
        }
    }

    /// Defines `Team`, and the bounds on a launch of so many. Registers are limited only where that
    /// lets more of the teams run at once.
    pub fn density_definitions(self, teams: usize, multiprocessors: usize) -> String {
        let Grid { columns, warps, .. } = self.density_grid(teams);
        let at_once = columns.div_ceil(multiprocessors).clamp(1, MOST_WARPS / warps);
        let name = if self == Self::WARP { "Warp".to_owned() } else { format!("Threads<{}, {warps}>", self.blocks) };
        format!("typedef {name} Team;\nconstexpr int THREADS = {}, BLOCKS_AT_ONCE = {at_once};\n", 32 * warps)
    }

    /// Where the blocks of so many teams meet, as crew.cuh lays it out.
    pub fn meetings(self, teams: usize, stream: &Stream) -> Result<Memory> {
        stream.store(&vec![0.0; if self.blocks > 1 { teams * (32 + 64 * self.blocks) } else { 0 }])
    }
}

/// Every shard repeats the work outside the long sums, and has a whole gradient. At most they fill the card once.
pub(super) fn shard_count(work: &WorkPlan, dim: usize, multiprocessors: usize) -> usize {
    let affordable = work.divided_rows / ROWS_PER_SHARD.max(work.repeated_work + dim as f64);
    let count = (affordable as usize).clamp(1, MOST_WARPS * multiprocessors);
    // Too few shards to fill the card with a warp each get crews, as many to each multiprocessor.
    let count = if count < MOST_WARPS / 2 * multiprocessors {
        count.min(MOST_WARPS / FEWEST_WARPS_IN_CREW * multiprocessors)
    } else {
        count
    };
    if count > multiprocessors { count / multiprocessors * multiprocessors } else { count }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An H100's.
    const MULTIPROCESSORS: usize = 132;

    /// The launch for one point of a density with so many rows, and a loop over its coordinates besides.
    fn launch(rows: usize, dim: usize) -> Grid {
        let work = WorkPlan { divided_rows: rows as f64, repeated_work: dim as f64, ..WorkPlan::read(&[]) };
        let shards = shard_count(&work, dim, MULTIPROCESSORS);
        let team = Team::for_density(&work, dim, shards, shards, MULTIPROCESSORS);
        assert!(team.most_at_once(MULTIPROCESSORS) >= shards);
        team.density_grid(shards)
    }

    fn warps(grid: Grid) -> usize {
        grid.columns * grid.blocks * grid.warps
    }

    #[test]
    fn a_million_rows_fill_the_card_whatever_their_groups() {
        for dim in (0..=24).map(|power| 1.8_f64.powi(power) as usize) {
            let share = warps(launch(1_000_000, dim)) as f64 / (MOST_WARPS * MULTIPROCESSORS) as f64;
            assert!((0.5..=1.0).contains(&share), "{dim} coordinates fill {share}");
        }
    }

    #[test]
    fn a_small_density_takes_one_warp() {
        assert_eq!(launch(100, 10), Grid::of(1, WARPS_IN_SHARED_BLOCK));
    }

    #[test]
    fn few_draws_of_many_rows_fill_the_card() {
        for tiles in [1, 4, 13, 32, 66, 132] {
            let grid = Team::sharing(1_000_000, tiles, MULTIPROCESSORS).grid(tiles);
            assert!(
                (128..=MULTIPROCESSORS).contains(&(grid.columns * grid.blocks)) && grid.warps == MOST_WARPS,
                "{grid:?}"
            );
        }
    }
}
