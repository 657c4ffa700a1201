//! The card, its memory and its streams, over cudarc's plain driver calls.
//!
//! All memory is in 8-byte words.

use std::sync::OnceLock;

use cudarc::driver::result::{self, DriverError};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use crate::base::error::{Error, ErrorKind, Result};

/// The first card that the driver shows; `CUDA_VISIBLE_DEVICES` chooses it.
pub(crate) struct Card {
    context: sys::CUcontext,
    /// The compute capability, such as 90.
    pub architecture: i32,
    /// The newest CUDA that its driver knows, such as 13.0.
    pub driver_version: [i32; 2],
    pub multiprocessors: usize,
    /// The size of its memory.
    pub words: usize,
}

// SAFETY: a context may be current on any number of threads, and this one is never released.
unsafe impl Send for Card {}
// SAFETY: the driver's calls are thread-safe, and no field changes.
unsafe impl Sync for Card {}

impl Card {
    /// Finds the card on the first call, and makes its context current on this thread.
    pub fn current() -> Result<&'static Self> {
        static CARD: OnceLock<Card> = OnceLock::new();
        // A failure is not kept: a card that was full or busy may be free by the next call.
        let card = match CARD.get() {
            Some(card) => card,
            None => Self::find().map(|found| CARD.get_or_init(|| found))?,
        };
        // SAFETY: the context is retained for the life of the process.
        unsafe { result::ctx::set_current(card.context) }.during("selecting the card")?;
        Ok(card)
    }

    fn find() -> Result<Self> {
        // SAFETY: this only loads NVIDIA's library. Without the test, cudarc would panic.
        if !unsafe { sys::is_culib_present() } {
            return Err(unavailable("no NVIDIA driver was found (libcuda, or nvcuda.dll)"));
        }
        let device = result::init().and_then(|()| result::device::get(0)).during("starting the driver")?;
        // SAFETY: the driver has just given this device.
        let attribute = |name| unsafe { result::device::get_attribute(device, name) }.during("examining the card");
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { sys::cuDriverGetVersion(&mut version) }.result().during("examining the driver")?;
        Ok(Self {
            driver_version: [version / 1000, version % 1000 / 10],
            architecture: 10 * attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            // SAFETY: as above.
            words: unsafe { result::device::total_mem(device) }.during("examining the card")? / 8,
            // SAFETY: as above.
            context: unsafe { result::primary_ctx::retain(device) }.during("opening the card")?,
        })
    }
}

pub(super) fn unavailable(reason: &str) -> Error {
    Error::new(ErrorKind::Request, format!("the cuda backend cannot run: {reason}"))
}

pub(super) trait During<T> {
    fn during(self, task: &str) -> Result<T>;
}

impl<T> During<T> for Result<T, DriverError> {
    fn during(self, task: &str) -> Result<T> {
        self.map_err(|DriverError(code)| match code {
            CUresult::CUDA_ERROR_NO_DEVICE => unavailable("the NVIDIA driver found no card"),
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::new(
                ErrorKind::Run,
                format!("the cuda backend ran out of memory while {task}: free the card, ask for fewer variables, or use a CPU backend"),
            ),
            _ => Error::new(ErrorKind::Run, format!("the cuda backend failed while {task}: {code:?}")),
        })
    }
}

/// Memory on the card, at first holding anything.
pub(crate) struct Memory {
    address: sys::CUdeviceptr,
    words: usize,
}

impl Memory {
    pub fn new(words: usize) -> Result<Self> {
        Card::current()?;
        let bytes = words.max(1).saturating_mul(8);
        let task = format!("allocating {:.3} GB on the card", bytes as f64 / 1e9);
        // SAFETY: the host never reads this memory in place.
        let address = unsafe { result::malloc_sync(bytes) }.during(&task)?;
        Ok(Self { address, words })
    }

    pub fn words(&self) -> usize {
        self.words
    }

    /// The address of a word, for a kernel's arguments.
    pub fn at(&self, word: usize) -> u64 {
        assert!(word <= self.words);
        self.address + 8 * word as u64
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and the driver first waits for any kernel that uses it.
        let _ = Card::current().map(|_| unsafe { result::free_sync(self.address) });
    }
}

/// The host's memory, which the card can copy without a detour and write by itself. It begins as zeros.
pub(crate) struct Pinned {
    start: *mut f64,
    words: usize,
    /// Its address in a kernel's arguments.
    pub on_card: u64,
}

// SAFETY: it owns its memory, as a `Vec` does.
unsafe impl Send for Pinned {}

impl Pinned {
    pub fn new(words: usize) -> Result<Self> {
        Card::current()?;
        let bytes = words.max(1).saturating_mul(8);
        let task = format!("allocating {:.3} GB that the card can reach", bytes as f64 / 1e9);
        // SAFETY: the memory is aligned to a page and has room for the words, which are written before any read.
        unsafe {
            let start = result::malloc_host(bytes, sys::CU_MEMHOSTALLOC_DEVICEMAP).during(&task)?;
            let mut pinned = Self { start: start.cast(), words, on_card: 0 };
            pinned.start.write_bytes(0, words);
            sys::cuMemHostGetDevicePointer_v2(&mut pinned.on_card, start, 0).result().during(&task)?;
            Ok(pinned)
        }
    }

    pub fn values(&self) -> &[f64] {
        // SAFETY: as below.
        unsafe { std::slice::from_raw_parts(self.start, self.words) }
    }

    pub fn values_mut(&mut self) -> &mut [f64] {
        // SAFETY: it holds so many initialised words. Whoever queues work on them must wait for it first.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.words) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: it is freed once, and whoever queued work on it has waited for that.
        let _ = Card::current().map(|_| unsafe { result::free_host(self.start.cast()) });
    }
}

/// A queue of work for the card.
pub(crate) struct Stream(pub(super) sys::CUstream);

// SAFETY: a stream may be used from any thread on which its context is current.
unsafe impl Send for Stream {}

impl Stream {
    pub fn new() -> Result<Self> {
        Card::current()?;
        result::stream::create(result::stream::StreamKind::NonBlocking).during("creating a stream").map(Self)
    }

    pub fn wait(&self) -> Result<()> {
        Card::current()?;
        // SAFETY: the stream is alive.
        unsafe { result::stream::synchronize(self.0) }.during("running a kernel")
    }

    /// # Safety
    /// `values` must stay as it is until the stream has been waited for.
    pub unsafe fn queue_upload(&self, values: &[f64], memory: &Memory, first: usize) -> Result<()> {
        assert!(first.saturating_add(values.len()) <= memory.words);
        if values.is_empty() {
            return Ok(());
        }
        Card::current()?;
        // SAFETY: the target is in range, and the caller keeps the source alive.
        unsafe { result::memcpy_htod_async(memory.at(first), values, self.0) }.during("copying to the card")
    }

    pub fn upload(&self, values: &[f64], memory: &Memory, first: usize) -> Result<()> {
        // SAFETY: the next line waits.
        unsafe { self.queue_upload(values, memory, first) }?;
        self.wait()
    }

    /// New memory that holds these values.
    pub fn store(&self, values: &[f64]) -> Result<Memory> {
        let memory = Memory::new(values.len())?;
        self.upload(values, &memory, 0).map(|()| memory)
    }

    pub fn download(&self, memory: &Memory, first: usize, values: &mut [f64]) -> Result<()> {
        assert!(first.saturating_add(values.len()) <= memory.words);
        if !values.is_empty() {
            Card::current()?;
            // SAFETY: the source is in range, and the copy ends before `values` is released.
            unsafe { result::memcpy_dtoh_async(values, memory.at(first), self.0) }.during("copying from the card")?;
        }
        self.wait()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: it is destroyed once.
        let _ = Card::current().map(|_| unsafe { result::stream::destroy(self.0) });
    }
}
