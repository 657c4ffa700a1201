//! What the density and the forward sampler share: generated code, its data and its scratch memory.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::driver::{Memory, Stream};
use crate::base::error::{Error, ErrorKind, Result};
use crate::program::bound::Bound;
use crate::program::cuda_source::CudaSource;

/// Arrays start on a multiple of this many words, so that a warp's reads span few cache lines.
const ALIGNMENT: usize = 32;
/// The most numbers in one point or draw: 8 TB, which no card has.
const MAX_NUMBERS: u64 = 1 << 40;

/// One kernel of one bound model. Its clones share one copy of the data on the card.
#[derive(Clone)]
pub(crate) struct Program {
    source: CudaSource,
    inputs: Arc<Mutex<Weak<Memory>>>,
}

/// A program whose data is on the card.
pub(super) struct Loaded {
    pub inputs: Arc<Memory>,
    pub slots: usize,
    definitions: String,
    body: &'static str,
}

impl Program {
    pub fn new(source: CudaSource) -> Self {
        Self { source, inputs: Arc::default() }
    }

    /// Refuses a model that no card could run, and otherwise copies the data that the code reads.
    pub(super) fn load(&self, bound: &Bound) -> Result<(Loaded, Stream)> {
        let refuse = |reason: String| {
            let message = format!("{} cannot run on the cuda backend: {reason}", bound.info.name);
            Err(Error::new(ErrorKind::Request, message))
        };
        let (body, slots) = match self.source {
            CudaSource::Code(code) => (code.body, code.slots),
            CudaSource::CallsRust(name) => {
                return refuse(format!(
                    "it calls the Rust function `{name}`. Write that as a `fn` in the `model!` block, or use a CPU backend"
                ));
            }
            CudaSource::Absent => {
                return refuse("it was compiled without the `cuda` feature of ppl".into());
            }
        };
        if !is_addressable(&bound.offsets, bound.info.variables.iter().map(|variable| bound.shape(variable.axes))) {
            return refuse(format!("its variables have more than {MAX_NUMBERS} numbers, or overlap"));
        }
        let stream = Stream::new()?;
        let mut definitions = String::new();
        for (dim, extent) in bound.dims.iter().enumerate() {
            definitions += &format!("#define DIM_{dim} {extent}ll\n");
        }
        let (mut arrays, mut words) = (Vec::new(), 0);
        let data = Vec::from_iter(bound.data.iter().map(Vec::as_slice));
        let cache = Vec::from_iter(bound.cache.iter().map(|entry| &entry[..]));
        for (kind, entries) in [("DATA", data), ("CACHE", cache)] {
            for (entry, values) in entries.into_iter().enumerate() {
                if body.contains(&format!("{kind}_{entry};")) {
                    definitions +=
                        &format!("#define {kind}_{entry} Input<{}>{{frame.inputs + {words}}}\n", values.len());
                    arrays.push((values, words));
                    words += values.len().next_multiple_of(ALIGNMENT);
                }
            }
        }
        definitions += &known_numbers(body, bound);
        let mut resident = self.inputs.lock().unwrap_or_else(PoisonError::into_inner);
        let inputs = match resident.upgrade().filter(|inputs| inputs.words() == words) {
            Some(inputs) => inputs,
            None => {
                let inputs = Arc::new(Memory::new(words)?);
                arrays.into_iter().try_for_each(|(values, first)| stream.upload(values, &inputs, first))?;
                inputs
            }
        };
        *resident = Arc::downgrade(&inputs);
        Ok((Loaded { inputs, slots, definitions, body }, stream))
    }
}

/// For each `KNOWN_entry_index` of the code, defines it as that number of the cache, and `WHOLE_..` as the integer.
fn known_numbers(body: &str, bound: &Bound) -> String {
    let names =
        body.split("KNOWN_").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit() && c != '_').next());
    let definition = |name: &str| {
        let (entry, at) = name.split_once('_')?;
        let number = bound.cache.get(entry.parse::<usize>().ok()?)?.get(at.parse::<usize>().ok()?);
        // Others are read, so that most changes of the data need no new compilation.
        let (known, whole) = match number.filter(|number| number.fract() == 0.0 && number.abs() < MAX_NUMBERS as f64) {
            Some(&number) => (format!("({number:?})"), format!("({}ll)", number as i64)),
            None => (format!("read(cache_{entry}, {at}ll)"), format!("to_integer(KNOWN_{name})")),
        };
        Some(format!("#define KNOWN_{name} {known}\n#define WHOLE_{name} {whole}\n"))
    };
    BTreeSet::from_iter(names).into_iter().filter_map(definition).collect()
}

/// Whether each variable has a place of its own, and no size made from these can overflow. Kernels
/// trust those places, and a `Bound` may come from a description that was written by hand.
fn is_addressable(offsets: &[usize], shapes: impl IntoIterator<Item = Vec<usize>>) -> bool {
    let size = |shape: Vec<usize>| shape.into_iter().fold(1, |size: u64, extent| size.saturating_mul(extent as u64));
    let numbers = shapes.into_iter().map(size).fold(0, u64::saturating_add);
    offsets.is_sorted() && offsets.iter().all(|&offset| offset as u64 <= MAX_NUMBERS) && numbers <= MAX_NUMBERS
}

impl Loaded {
    /// The whole program, given the caller's own definitions and the kernels that call the model.
    pub fn source(&self, definitions: &str, kernels: &str) -> String {
        let Self { definitions: own, slots, body, .. } = self;
        format!(
            "{own}constexpr i64 SLOTS = {slots};\n{definitions}{kernels}\nINLINE void model(Frame &frame) {{\n{body}}}\n"
        )
    }
}

/// The size of each of a team's scratch slots, which grow until the kernel is content.
pub(super) struct Slots {
    sizes: Vec<usize>,
    offsets: Memory,
}

impl Slots {
    pub fn new(count: usize, stream: &Stream) -> Result<Self> {
        Ok(Self { sizes: vec![0; count], offsets: stream.store(&vec![0.0; count + 1])? })
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    /// The scratch memory of one team.
    pub fn words(&self) -> usize {
        self.sizes.iter().sum()
    }

    pub fn offsets(&self) -> u64 {
        self.offsets.at(0)
    }

    /// Takes the sizes that a kernel asked for, as the bits of reals. If any is new, that run's
    /// results are void, and this returns true.
    pub fn grow(&mut self, wanted: &[f64], stream: &Stream) -> Result<bool> {
        let wanted = wanted.iter().map(|word| (word.to_bits() as usize).next_multiple_of(ALIGNMENT));
        if wanted.clone().zip(&self.sizes).all(|(wanted, &size)| wanted <= size) {
            return Ok(false);
        }
        let sizes: Vec<_> = wanted.zip(&self.sizes).map(|(wanted, &size)| wanted.max(size)).collect();
        let offset = |slot: usize| f64::from_bits(sizes[..slot].iter().sum::<usize>() as u64);
        stream.upload(&Vec::from_iter((0..=sizes.len()).map(offset)), &self.offsets, 0)?;
        self.sizes = sizes;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_that_overlap_or_overflow_are_not_addressable() {
        assert!(is_addressable(&[0, 3, 3, 9], [vec![3], vec![usize::MAX, 0], vec![2, 3]]));
        assert!(!is_addressable(&[0, 9, 3], []));
        assert!(!is_addressable(&[0, usize::MAX], []));
        assert!(!is_addressable(&[0], [vec![1 << 16; 4]]));
        assert!(!is_addressable(&[0], [vec![usize::MAX], vec![2]]));
    }
}
