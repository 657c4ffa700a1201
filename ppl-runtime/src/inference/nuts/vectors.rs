//! Vectors padded with zeros to whole cache lines, so that loops over them have no remainder.

use ppl_math::lanes::Real;

/// The widest SIMD vector, and one cache line.
pub(super) const BLOCK: usize = 8;

pub(super) type Block = [f64; BLOCK];

/// Equally long vectors in one aligned allocation. Pages that are never written cost no memory.
pub(super) struct Vectors {
    storage: Vec<f64>,
    aligned_at: usize,
    blocks: usize,
}

impl Vectors {
    pub fn zeros(count: usize, dim: usize) -> Self {
        let blocks = dim.div_ceil(BLOCK);
        let storage = vec![0.0; (count * blocks + 1) * BLOCK];
        let aligned_at = storage.as_ptr().align_offset(size_of::<Block>()) % BLOCK;
        Self { storage, aligned_at, blocks }
    }

    /// The length of each vector, in blocks.
    #[inline(always)]
    pub fn blocks(&self) -> usize {
        self.blocks
    }

    #[inline(always)]
    pub fn all(&self) -> &[Block] {
        self.storage[self.aligned_at..].as_chunks().0
    }

    #[inline(always)]
    pub fn all_mut(&mut self) -> &mut [Block] {
        self.storage[self.aligned_at..].as_chunks_mut().0
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[Block] {
        &self.all()[index * self.blocks..][..self.blocks]
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> &mut [Block] {
        let blocks = self.blocks;
        &mut self.all_mut()[index * blocks..][..blocks]
    }
}

/// One SIMD vector's place in a padded vector.
#[derive(Clone, Copy)]
pub(super) struct Place<R> {
    zero: R,
    pub block: usize,
    lane: usize,
}

impl<R: Real> Place<R> {
    #[inline(always)]
    pub fn get(self, vector: &[Block]) -> R {
        self.lanes_of(&vector[self.block])
    }

    #[inline(always)]
    pub fn lanes_of(self, block: &Block) -> R {
        self.zero.load(block, self.lane as i64)
    }

    #[inline(always)]
    pub fn indices(self) -> R {
        self.zero.count_from((self.block * BLOCK + self.lane) as i64)
    }

    #[inline(always)]
    pub fn set(self, vector: &mut [Block], value: R) {
        let all = self.zero.splat_mask(true);
        value.store(&mut vector[self.block], self.lane as i64, all);
    }
}

/// Visits every place in vectors of `blocks` blocks. `visit` must be `#[inline(always)]`.
#[inline(always)]
pub(super) fn sweep<R: Real>(zero: R, blocks: usize, mut visit: impl FnMut(Place<R>)) {
    // Unoptimised, each pass of a `for` loop makes several calls.
    let mut block = 0;
    while block < blocks {
        let mut lane = 0;
        while lane < BLOCK {
            visit(Place { zero, block, lane });
            lane += R::WIDTH;
        }
        block += 1;
    }
}
