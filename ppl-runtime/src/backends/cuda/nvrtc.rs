//! NVIDIA's compiler, in a version that suits the driver and the card.
//!
//! cudarc loads the first that it finds, and on Windows looks for only one version.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use super::driver::{Card, unavailable};
use crate::base::error::{Error, ErrorKind, Result};

const NAMES: &[&str] = match cfg!(windows) {
    true => &["nvrtc64_130_0.dll", "nvrtc64_120_0.dll"],
    false => &["libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"],
};
const OLDEST_MAJOR: i32 = 12;
/// The device library needs the warp instructions of Volta.
const OLDEST_ARCHITECTURE: i32 = 70;
const LONGEST_LOG: usize = 4000;
const STACK_BYTES: usize = 64 << 20;

type Program = *mut c_void;

pub(super) struct Nvrtc {
    library: Library,
    architecture: i32,
}

/// Machine code for the card. A driver would refuse the portable code of a newer compiler.
pub(super) struct Cubin {
    pub image: Vec<u8>,
    /// The assembler's account of each kernel's registers and spills.
    pub log: String,
}

/// Calls a function of the library, whose parameters must have the types that are given here, and is `None` if it
/// is missing or fails.
macro_rules! call {
    ($nvrtc:expr, $name:ident($($argument:expr => $type:ty),*)) => {
        $nvrtc.library.get::<unsafe extern "C" fn($($type),*) -> c_int>(stringify!($name)).ok()
            .and_then(|function| (function($($argument),*) == 0).then_some(()))
    };
}

impl Nvrtc {
    pub fn for_card(card: &Card) -> Result<&'static Self> {
        static FOUND: OnceLock<Nvrtc> = OnceLock::new();
        if let Some(found) = FOUND.get() {
            return Ok(found);
        }
        let mut reasons = Vec::new();
        // SAFETY: these are NVIDIA's libraries, which may be loaded at any time.
        for library in NAMES.iter().filter_map(|&name| unsafe { Library::new(name) }.ok()) {
            let nvrtc = Self { library, architecture: card.architecture };
            let Some((version, architectures)) = nvrtc.version().zip(nvrtc.architectures()) else { continue };
            match mismatch(version, &architectures, card.driver_version, card.architecture) {
                Some(reason) => reasons.push(reason),
                None => return Ok(FOUND.get_or_init(|| nvrtc)),
            }
        }
        Err(unavailable(reasons.first().map_or(
            "NVRTC 12 or 13 was not found. Install the CUDA toolkit, or the `nvidia-cuda-nvrtc` wheel, and put its lib \
             folder on LD_LIBRARY_PATH (on Windows, PATH)",
            String::as_str,
        )))
    }

    fn version(&self) -> Option<[i32; 2]> {
        let [mut major, mut minor] = [0; 2];
        // SAFETY: the types are those of nvrtc.h.
        unsafe { call!(self, nvrtcVersion(&mut major => *mut c_int, &mut minor => *mut c_int)) }
            .map(|()| [major, minor])
    }

    fn architectures(&self) -> Option<Vec<i32>> {
        let mut count = 0;
        // SAFETY: the types are those of nvrtc.h, and the list has the length that it asks for.
        unsafe {
            call!(self, nvrtcGetNumSupportedArchs(&mut count => *mut c_int))?;
            let mut architectures = vec![0; usize::try_from(count).ok()?];
            call!(self, nvrtcGetSupportedArchs(architectures.as_mut_ptr() => *mut c_int)).map(|()| architectures)
        }
    }

    /// It takes a thread of its own, since the compiler recurses deeply and the caller's stack may be small.
    pub fn compile(&self, source: &str) -> Result<Cubin> {
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.compile_here(source));
            let thread =
                thread.map_err(|error| unavailable(&format!("no thread could be started for NVRTC: {error}")))?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn compile_here(&self, source: &str) -> Result<Cubin> {
        let failure = |detail: &str| {
            let detail = &detail[..detail.floor_char_boundary(LONGEST_LOG)];
            Error::new(
                ErrorKind::Run,
                format!("NVRTC could not compile the model for sm_{}: {detail}", self.architecture),
            )
        };
        let text = |text: String| CString::new(text).map_err(|error| failure(&error.to_string()));
        let (source, target) =
            (text(source.to_owned())?, text(format!("--gpu-architecture=sm_{}", self.architecture))?);
        // Products are fused only where the code says so: some formulas rely on their rounding.
        let options = [&target, c"--std=c++17", c"--fmad=false", c"-w", c"--ptxas-options=-v"].map(CStr::as_ptr);
        let (mut program, mut size, mut log, mut image): (Program, _, _, _) = (null_mut(), 0, Vec::new(), Vec::new());
        // SAFETY: the types are those of nvrtc.h, the program lives until the last line, and each buffer has the
        // size that NVRTC gives for it.
        let compiled = unsafe {
            call!(self, nvrtcCreateProgram(
                &mut program => *mut Program, source.as_ptr() => *const c_char, c"model.cu".as_ptr() => *const c_char,
                0 => c_int, null() => *const c_void, null() => *const c_void
            ))
            .ok_or_else(|| failure("it could not start"))?;
            let count = options.len() as c_int;
            let compiled =
                call!(self, nvrtcCompileProgram(program => Program, count => c_int, options.as_ptr() => *const *const c_char))
                    .and_then(|()| call!(self, nvrtcGetCUBINSize(program => Program, &mut size => *mut usize)))
                    .and_then(|()| {
                        image.resize(size, 0);
                        call!(self, nvrtcGetCUBIN(program => Program, image.as_mut_ptr() => *mut u8))
                    });
            if call!(self, nvrtcGetProgramLogSize(program => Program, &mut size => *mut usize)).is_some() {
                log.resize(size, 0);
                call!(self, nvrtcGetProgramLog(program => Program, log.as_mut_ptr() => *mut u8));
            }
            call!(self, nvrtcDestroyProgram(&mut program => *mut Program));
            compiled
        };
        let log = String::from_utf8_lossy(&log).trim_end_matches('\0').to_owned();
        compiled.ok_or_else(|| failure(&log)).map(|()| Cubin { image, log })
    }
}

/// Why this NVRTC cannot serve. Within a major version, a driver runs the machine code of any minor one.
fn mismatch([major, minor]: [i32; 2], architectures: &[i32], driver: [i32; 2], architecture: i32) -> Option<String> {
    let capability = |architecture: i32| format!("{}.{}", architecture / 10, architecture % 10);
    let (own, card) =
        (format!("NVRTC {major}.{minor}"), format!("the card has compute capability {}", capability(architecture)));
    let known = format!(
        "{own} compiles for {} to {}",
        capability(*architectures.iter().min()?),
        capability(*architectures.iter().max()?)
    );
    Some(match () {
        _ if architecture < OLDEST_ARCHITECTURE => format!("{card}, and ppl needs {}", capability(OLDEST_ARCHITECTURE)),
        _ if major < OLDEST_MAJOR => format!("{own} is too old: install NVRTC {OLDEST_MAJOR} or later"),
        _ if major > driver[0] => format!(
            "{own} is newer than the driver, which runs CUDA {}.{}. Update the driver (CUDA 13 needs release 580){}",
            driver[0],
            driver[1],
            if driver[0] < OLDEST_MAJOR { String::new() } else { format!(", or install NVRTC {}", driver[0]) },
        ),
        _ if architectures.contains(&architecture) => return None,
        _ if architectures.iter().all(|&known| known > architecture) => {
            format!("{card}, but {known}: install an older NVRTC")
        }
        _ => format!("{card}, but {known}: install a newer NVRTC"),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mismatch_names_both_versions() {
        let reason = |nvrtc, driver, card| mismatch(nvrtc, &[75, 80, 90, 120], driver, card).unwrap_or_default();
        assert_eq!(reason([13, 5], [13, 0], 90), "");
        assert_eq!(reason([12, 9], [13, 0], 90), "");
        assert!(reason([13, 0], [12, 4], 90).starts_with("NVRTC 13.0 is newer than the driver, which runs CUDA 12.4."));
        assert!(reason([13, 0], [12, 4], 90).ends_with("or install NVRTC 12"));
        assert!(
            reason([13, 0], [13, 0], 70).contains("7.0, but NVRTC 13.0 compiles for 7.5 to 12.0: install an older")
        );
        assert!(
            reason([12, 0], [13, 0], 130).contains("13.0, but NVRTC 12.0 compiles for 7.5 to 12.0: install a newer")
        );
        assert!(reason([12, 0], [12, 0], 61).contains("capability 6.1, and ppl needs 7.0"));
        assert!(reason([11, 8], [12, 0], 90).starts_with("NVRTC 11.8 is too old"));
    }
}
