//! From CUDA C to kernels on the card, through NVRTC.

use std::ffi::{CStr, CString};
use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::{result, sys};
use cudarc::nvrtc;
use ppl_math::random::{TAIL, ZIGGURAT};

use super::driver::{Card, During, Stream, unavailable};
use super::teams::{Grid, MOST_WARPS};
use crate::base::error::{Error, ErrorKind, Result};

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
pub(crate) struct Module(sys::CUmodule);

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
        let cubin = compile(&with_library(&body), card.architecture)?;
        // SAFETY: NVRTC made this image, for this card.
        let module = unsafe { result::module::load_data(cubin.as_ptr().cast()) }.during("loading compiled code")?;
        Ok(Arc::clone(entry.insert(Arc::new(Self(module)))))
    }

    pub fn kernel(self: &Arc<Self>, name: &CStr) -> Result<Kernel> {
        Card::current()?;
        // SAFETY: the module is loaded.
        let function = unsafe { result::module::get_function(self.0, name.to_owned()) }.during("finding a kernel")?;
        Ok(Kernel { function, _module: Arc::clone(self) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: every kernel holds its module, so none is left.
        let _ = Card::current().map(|_| unsafe { result::module::unload(self.0) });
    }
}

/// Makes a cubin, since a driver refuses the PTX of a newer NVRTC.
fn compile(source: &str, architecture: i32) -> Result<Vec<u8>> {
    // SAFETY: this only loads NVIDIA's library. Without the test, cudarc would panic.
    if !unsafe { nvrtc::sys::is_culib_present() } {
        return Err(unavailable(
            "NVRTC 12 or 13 was not found. Install the CUDA toolkit, or the `nvidia-cuda-nvrtc` wheel, and put its lib folder on LD_LIBRARY_PATH (on Windows, PATH)",
        ));
    }
    let failure = |detail: String| {
        Error::new(ErrorKind::Run, format!("NVRTC could not compile the model for sm_{architecture}: {detail}"))
    };
    let source = CString::new(source).map_err(|error| failure(error.to_string()))?;
    let program =
        nvrtc::result::create_program(&source, Some(c"model.cu")).map_err(|error| failure(error.to_string()))?;
    // Products are fused only where the code says so: some formulas rely on their rounding.
    let options = [&format!("--gpu-architecture=sm_{architecture}"), "--std=c++17", "--fmad=false", "-w"];
    // SAFETY: the program lives until the last line, and the image has the size that NVRTC gives.
    unsafe {
        let cubin = nvrtc::result::compile_program(program, &options).and_then(|()| {
            let mut size = 0;
            nvrtc::sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut cubin = vec![0u8; size];
            nvrtc::sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result()?;
            Ok(cubin)
        });
        let cubin = cubin.map_err(|error| {
            let log = nvrtc::result::get_program_log(program).unwrap_or_default();
            let log: Vec<_> = log.iter().take(4000).map(|&byte| byte as u8).filter(|&byte| byte != 0).collect();
            failure(format!("{:?}\n{}", error.0, String::from_utf8_lossy(&log)))
        });
        let _ = nvrtc::result::destroy_program(program);
        cubin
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
