//! A batch of draws on the card, and the ways of reading it.

use std::ops::Range;

use super::compile::{Kernel, Module};
use super::download::download;
use super::driver::{Memory, Stream};
use super::teams::Grid;
use crate::backends::forward::moments::Moments;
use crate::backends::forward::running::Running;
use crate::base::error::Result;

/// The draws in a tile, which is stored as `[element][draw]`.
pub(super) const TILE: usize = 32;
const WARPS_PER_BLOCK: usize = 8;
/// The fields of `Running`.
const SUMMARY: usize = 5;

pub(super) struct Tiles {
    pub values: Memory,
    /// How many draws they have room for: whole tiles.
    pub capacity: usize,
    /// The elements of one draw, over all variables.
    elements: usize,
    /// Room for what any of the kernels makes of one variable.
    out: Memory,
    to_rows: Kernel,
    find_nan: Kernel,
    summarise: Kernel,
}

impl Tiles {
    /// `largest` is the size of the largest variable that will be read out.
    pub fn new(capacity: usize, elements: usize, largest: usize) -> Result<Self> {
        let module = Module::load(include_str!("device/tiles.cuh").to_owned())?;
        Ok(Self {
            values: Memory::new(capacity.saturating_mul(elements))?,
            out: Memory::new(capacity.saturating_mul(largest.max(1)))?,
            to_rows: module.kernel(c"to_rows")?,
            find_nan: module.kernel(c"find_nan")?,
            summarise: module.kernel(c"summarise")?,
            capacity,
            elements,
        })
    }

    /// Runs a kernel on some elements of the first draws, and fetches the `out.len()` numbers
    /// that it writes.
    fn run(
        &self,
        stream: &Stream,
        (kernel, blocks, warps): (&Kernel, usize, usize),
        elements: &Range<usize>,
        draws: usize,
        out: &mut [f64],
    ) -> Result<()> {
        assert!(elements.end <= self.elements && draws <= self.capacity && out.len() <= self.out.words());
        let (start, tile_words) = (self.values.at(elements.start * TILE), self.elements * TILE);
        let arguments = [start, self.out.at(0), tile_words as u64, elements.len() as u64, draws as u64];
        // SAFETY: the arguments are the fields of `Variable` in tiles.cuh, all that the kernel reads
        // and writes was just checked to be in range, and the download waits.
        unsafe { stream.launch(kernel, Grid::of(blocks, warps), &arguments) }?;
        download(stream, &self.out, out)
    }

    /// Writes `[draw][element]`.
    pub fn read_rows(&self, stream: &Stream, elements: &Range<usize>, draws: usize, rows: &mut [f64]) -> Result<()> {
        let blocks = draws.div_ceil(TILE) * elements.len().div_ceil(TILE);
        self.run(stream, (&self.to_rows, blocks, WARPS_PER_BLOCK), elements, draws, &mut rows[..draws * elements.len()])
    }

    /// Which of `elements` is the first to be NaN, in each draw.
    pub fn first_nans(&self, stream: &Stream, elements: &Range<usize>, draws: usize) -> Result<Vec<Option<usize>>> {
        let mut places = vec![0.0; draws];
        self.run(stream, (&self.find_nan, draws.div_ceil(TILE), 1), elements, draws, &mut places)?;
        Ok(places.into_iter().map(|place| (place >= 0.0).then_some(place as usize)).collect())
    }

    pub fn add_to_moments(
        &self,
        stream: &Stream,
        elements: &Range<usize>,
        draws: usize,
        moments: &mut Moments,
    ) -> Result<()> {
        let mut summaries = vec![[0.0; SUMMARY]; elements.len()];
        let blocks = elements.len().div_ceil(WARPS_PER_BLOCK);
        self.run(stream, (&self.summarise, blocks, WARPS_PER_BLOCK), elements, draws, summaries.as_flattened_mut())?;
        let running =
            |&[count, excess, squares, min, max]: &[f64; SUMMARY]| Running { count, excess, squares, min, max };
        for (first, part) in (0..).step_by(TILE).zip(summaries.chunks(TILE)) {
            if !moments.is_circular() && part.iter().all(|summary| running(summary).units() == 1.0) {
                moments.values[first..].iter_mut().zip(part).for_each(|(own, summary)| own.merge(running(summary)));
                continue;
            }
            // The kernel knows neither angles nor extreme scales, so the host takes these.
            let (start, mut rows) = (elements.start + first, vec![0.0; draws * part.len()]);
            self.read_rows(stream, &(start..start + part.len()), draws, &mut rows)?;
            moments.add_part(first..first + part.len(), &rows);
        }
        Ok(())
    }

    pub fn read_one(&self, stream: &Stream, element: usize, draw: usize) -> Result<f64> {
        let mut value = [0.0];
        let word = (draw / TILE * self.elements + element) * TILE + draw % TILE;
        stream.download(&self.values, word, &mut value).map(|()| value[0])
    }
}
