//! The one list of rewrites. It gives their order, and the names that `#[without(..)]` takes and
//! `explain()` prints. Each name is also that of the pass's file or folder.

use crate::optimise::{
    Pass, collapse, flatten, fuse, hoist, lanes, logs, merge, nests, powers, rescale, running, shard, shares,
    solutions, solves, split,
};
use crate::precompute;

pub const PASSES: [Pass; 18] = [
    powers::PASS,
    shares::PASS,
    fuse::PASS,
    running::PASS,
    rescale::PASS,
    solves::PASS,
    solutions::PASS,
    hoist::PASS,
    collapse::PASS,
    flatten::PASS,
    merge::PASS,
    split::PASS,
    logs::PASS,
    nests::PASS,
    shard::PASS,
    lanes::PASS,
    precompute::PASS,
    // It adds kernels of its own, in `lower`, and leaves the density alone.
    Pass::named(ppl_abi::CENTRING),
];
