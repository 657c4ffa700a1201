//! From CUDA C to kernels on the card, through NVRTC.

use std::cell::RefCell;
use std::ffi::CStr;
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{result, sys};

use ppl_math::random::{TAIL, ZIGGURAT};

use super::driver::{Card, During, Stream};
use super::nvrtc::Nvrtc;
use super::teams::{Grid, MOST_WARPS};
use crate::base::error::Result;

/// How many compiled programs stay loaded while nothing uses them.
const KEPT_MODULES: usize = 32;

/// The device library: what generated code may call. `body` decides which parts are needed, as
/// each costs time to compile.
fn with_library(body: &str) -> String {
    let mut source = String::from(include_str!("device/base.cuh"));
    if body.contains("sampler::") {
        let table = |name: &str, values: &[f64]| {
            let words: String = values.iter().map(|value| format!("{:#x}ull,\n", value.to_bits())).collect();
            format!("__device__ const u64 ZIGGURAT_{name}[] = {{\n{words}}};\n")
        };
        source += &format!("constexpr u64 ZIGGURAT_LAYERS = {};\n", ZIGGURAT.widths.len());
        source += &format!("constexpr double ZIGGURAT_TAIL = {TAIL:?};\n");
        source += &(table("WIDTHS", &ZIGGURAT.widths) + &table("HEIGHTS", &ZIGGURAT.heights));
        source += include_str!("device/random.cuh");
    }
    if body.contains("special::") {
        source += concat!(include_str!("device/special.cuh"), include_str!("device/incomplete.cuh"));
    }
    if body.contains("linalg::") {
        source += include_str!("device/linalg.cuh");
    }
    source += &format!("constexpr int MOST_WARPS = {MOST_WARPS};\n");
    source + concat!(include_str!("device/arrays.cuh"), include_str!("device/crew.cuh")) + body
}

/// A compiled program, loaded on the card.
pub(crate) struct Module {
    handle: sys::CUmodule,
    log: String,
}

thread_local! {
    static LATEST_LOG: RefCell<String> = const { RefCell::new(String::new()) };
}

/// The assembler's account of the program from which this thread last took a kernel, for tests.
pub fn latest_assembler_log() -> String {
    LATEST_LOG.with_borrow(String::clone)
}

// SAFETY: a module is immutable, and may be used from any thread on which its context is current.
unsafe impl Send for Module {}
// SAFETY: as for `Send`.
unsafe impl Sync for Module {}

pub(crate) struct Kernel {
    function: sys::CUfunction,
    _module: Arc<Module>,
}

// SAFETY: as for `Module`, which it keeps loaded.
unsafe impl Send for Kernel {}

impl Module {
    /// Compiles `body` with the device library, unless that was done lately.
    pub fn load(body: String) -> Result<Arc<Self>> {
        type Entry = Arc<Mutex<Option<Arc<Module>>>>;
        static RECENT: Mutex<Vec<(String, Entry)>> = Mutex::new(Vec::new());
        let card = Card::current()?;
        let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let place = recent.iter().position(|(known, _)| *known == body);
        let entry = place.map_or_else(Entry::default, |place| recent.remove(place).1);
        recent.insert(0, (body.clone(), Arc::clone(&entry)));
        recent.truncate(KEPT_MODULES);
        drop(recent);
        // Compiling under the entry's lock makes chains that start together share one compilation.
        let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = &*entry {
            return Ok(Arc::clone(module));
        }
        let cubin = Nvrtc::for_card(card)?.compile(&with_library(&body))?;
        // SAFETY: NVRTC made this image, for this card.
        let handle =
            unsafe { result::module::load_data(cubin.image.as_ptr().cast()) }.during("loading compiled code")?;
        Ok(Arc::clone(entry.insert(Arc::new(Self { handle, log: cubin.log }))))
    }

    pub fn kernel(self: &Arc<Self>, name: &CStr) -> Result<Kernel> {
        Card::current()?;
        LATEST_LOG.set(self.log.clone());
        // SAFETY: the module is loaded.
        let function =
            unsafe { result::module::get_function(self.handle, name.to_owned()) }.during("finding a kernel")?;
        Ok(Kernel { function, _module: Arc::clone(self) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: every kernel holds its module, so none is left.
        let _ = Card::current().map(|_| unsafe { result::module::unload(self.handle) });
    }
}

impl Stream {
    /// Queues a kernel.
    ///
    /// # Safety
    /// `arguments` must be the fields of the kernel's one parameter, and describe memory that
    /// lives until the stream has been waited for. The kernel must stay within that memory.
    pub unsafe fn launch(&self, kernel: &Kernel, grid: Grid, arguments: &[u64]) -> Result<()> {
        if grid.columns == 0 {
            return Ok(());
        }
        Card::current()?;
        // The driver refuses a grid this large.
        let blocks = (u32::try_from(grid.columns).unwrap_or(u32::MAX), grid.blocks as u32, 1);
        let mut parameters = [arguments.as_ptr().cast_mut().cast()];
        let launch = if grid.blocks > 1 { result::launch_cooperative_kernel } else { result::launch_kernel };
        // SAFETY: the kernel keeps its module loaded, the driver copies the parameter before it
        // returns, and the caller vouches for what that describes.
        unsafe { launch(kernel.function, blocks, (32, grid.warps as u32, 1), 0, self.0, &mut parameters) }
            .during("launching a kernel")
    }
}
