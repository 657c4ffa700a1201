//! How the work of a density is spread, which its extents decide when data is bound.

/// The names of the two passes whose effect only a bound model knows, and so can tell the user.
pub const SHARD: &str = "shard";
pub const LANES: &str = "lanes";

/// The entry of the cache that holds the plan.
pub const WORK_PLAN_ENTRY: usize = 0;

/// The compiler fills this with the expressions for its fields, and the runtime with their values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WorkPlan<Count = usize, Flag = bool, Amount = f64> {
    /// How many parts long sums are cut into: a power of two.
    pub shards: Count,
    /// Whether it pays to put a point in each lane.
    pub points_in_lanes: Flag,
    /// The rows that shards divide. With `repeated_work`, it lets a backend choose a count of its own.
    pub divided_rows: Amount,
    /// The work that every shard repeats, in rows.
    pub repeated_work: Amount,
    /// Roughly how many processor cycles one gradient takes.
    pub cycles: Amount,
    /// And how many the centring map adds, if a sampler uses it.
    pub centring_cycles: Amount,
}

impl<T> WorkPlan<T, T, T> {
    /// The fields in the order that the cache holds them.
    pub fn into_entries(self) -> [T; 6] {
        [self.shards, self.points_in_lanes, self.divided_rows, self.repeated_work, self.cycles, self.centring_cycles]
    }
}

impl WorkPlan {
    /// A cache that was never filled gives the plan that spreads nothing.
    pub fn read(entries: &[f64]) -> Self {
        let [shards, points_in_lanes, divided_rows, repeated_work, cycles, centring_cycles]: [f64; 6] =
            entries.try_into().unwrap_or_default();
        Self {
            shards: (shards as usize).max(1),
            points_in_lanes: points_in_lanes == 1.0,
            divided_rows,
            repeated_work,
            cycles,
            centring_cycles,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_reads_back_as_it_was_written() {
        let written = WorkPlan {
            shards: 4.0,
            points_in_lanes: 1.0,
            divided_rows: 2e5,
            repeated_work: 7.0,
            cycles: 9.0,
            centring_cycles: 3.0,
        };
        let expected = WorkPlan {
            shards: 4,
            points_in_lanes: true,
            divided_rows: 2e5,
            repeated_work: 7.0,
            cycles: 9.0,
            centring_cycles: 3.0,
        };
        assert_eq!(WorkPlan::read(&written.into_entries()), expected);
        assert_eq!(WorkPlan::read(&[]).shards, 1);
    }
}
