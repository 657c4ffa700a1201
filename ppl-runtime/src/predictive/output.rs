//! Memory for draws, which is written once.

use crate::{Result, memory};

/// Zeros that no page backs until they are written.
pub(super) fn allocate(length: usize) -> Result<Vec<f64>> {
    let mut values = memory::zeros(length)?;
    ask_for_huge_pages(&mut values);
    Ok(values)
}

/// Faulting in a fresh array by 4 kB pages costs more than making its draws.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(values: &mut [f64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range is whole pages inside `values`, and this advice changes no contents.
        // If it is refused, the pages stay small.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [f64]) {}
