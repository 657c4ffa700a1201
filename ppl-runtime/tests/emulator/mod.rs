//! Gives tests a card: the real one if there is a driver, and otherwise an emulated one.
//!
//! The emulator stands in for NVIDIA's two libraries, so the backend runs unchanged. Its NVRTC
//! compiles each program twice: to a cubin with the real NVRTC, if that is installed, and as host
//! C++, which its driver then runs. `PPL_REQUIRE_NVRTC=1` makes a missing NVRTC a failure,
//! and `PPL_REQUIRE_CARD=1` a missing driver.

#![allow(unsafe_code, reason = "libraries are loaded through C")]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;
use std::sync::Once;

const SOURCES: [(&str, &str); 3] = [
    ("thread.h", include_str!("thread.h")),
    ("cuda.cpp", include_str!("cuda.cpp")),
    ("nvrtc.cpp", include_str!("nvrtc.cpp")),
];

unsafe extern "C" {
    fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
}

fn load(library: &CStr) -> bool {
    const RTLD_NOW: c_int = 2;
    // SAFETY: the libraries are NVIDIA's driver and the emulator, and are never unloaded.
    !unsafe { dlopen(library.as_ptr(), RTLD_NOW) }.is_null()
}

pub fn has_real_driver() -> bool {
    load(c"libcuda.so.1")
}

pub fn provide_card() {
    static PROVIDED: Once = Once::new();
    PROVIDED.call_once(|| {
        if !has_real_driver() {
            assert!(std::env::var_os("PPL_REQUIRE_CARD").is_none(), "there is no NVIDIA driver");
            emulate("cuda");
            emulate("nvrtc");
        }
    });
}

/// Loads the stand-in for one library, under the name by which cudarc will ask for it.
pub fn emulate(name: &str) {
    let mut hasher = DefaultHasher::new();
    SOURCES.hash(&mut hasher);
    let folder = std::env::current_exe().unwrap().with_file_name(format!("emulator-{:x}", hasher.finish()));
    let library = folder.join(format!("{name}.so"));
    if !library.exists() {
        build(name, &folder, &library);
    }
    assert!(load(&CString::new(library.to_str().unwrap()).unwrap()), "cannot load {library:?}");
}

fn build(name: &str, folder: &Path, library: &Path) {
    // Files are made aside and then renamed, since other processes may be doing the same.
    std::fs::create_dir_all(folder).unwrap();
    let aside = tempfile::tempdir_in(folder).unwrap();
    for (file, text) in SOURCES {
        std::fs::write(aside.path().join(file), text).unwrap();
    }
    let status = Command::new("c++")
        .current_dir(aside.path())
        .args(["-std=c++17", "-O1", "-shared", "-fPIC", "-U_FORTIFY_SOURCE", "-o", "built"])
        .args([format!("{name}.cpp"), format!("-Wl,-soname,lib{name}.so"), format!("-DFOLDER={folder:?}")])
        .args(["-ldl", "-pthread"])
        .status();
    assert!(status.expect("the CUDA tests need a C++ compiler").success());
    std::fs::rename(aside.path().join("thread.h"), folder.join("thread.h")).unwrap();
    std::fs::rename(aside.path().join("built"), library).unwrap();
}
