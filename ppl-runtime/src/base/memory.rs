//! Refuses output that cannot fit in memory, before any work is done.
//!
//! `sysinfo` takes 6 s to compile, and counts a control group's file cache as used, which would
//! refuse runs that fit once a large file has been read.

use super::error::{Error, ErrorKind, Result};

/// Smaller requests are not worth asking the system about.
const SMALL: f64 = 32e6;

/// Fails if `bytes` more will not fit. `what` is the message's subject; `remedies` ends it.
pub(crate) fn require(bytes: f64, what: &str, remedies: &str) -> Result<()> {
    if bytes < SMALL {
        return Ok(());
    }
    // Some systems only say by refusing. An untouched reservation costs nothing.
    let reservable = Vec::<u8>::new().try_reserve_exact(bytes as usize).is_ok();
    let limit = match available() {
        Some(free) if bytes > free => format!("only {} is available", size(free)),
        _ if !reservable => "the system will not grant that".to_owned(),
        _ => return Ok(()),
    };
    let message = format!("{what} would take {} of memory, but {limit}. {remedies}", size(bytes));
    Err(Error::new(ErrorKind::Request, message))
}

/// Zeros whose pages cost nothing until they are written.
pub(crate) fn zeros(len: usize) -> Result<Vec<f64>> {
    // A trial reservation would leave a used block, which the allocator would then clear by hand.
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        let message = format!("the system refused {} of memory", size(8.0 * len as f64));
        Error::new(ErrorKind::Request, message)
    })
}

fn size(bytes: f64) -> String {
    let units = ["bytes", "kB", "MB", "GB", "TB", "PB"];
    let power = ((bytes.max(1.0).log10() / 3.0) as usize).min(units.len() - 1);
    format!("{:.1} {}", bytes / 1000_f64.powi(power as i32), units[power])
}

/// The number after `key` on one of `text`'s lines.
fn field(text: &str, key: &str) -> Option<f64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(key))?;
    rest.split_whitespace().next()?.parse().ok()
}

/// The bytes that Linux could still give this process. Other systems have no such files.
fn available() -> Option<f64> {
    let read = |path: &str| std::fs::read_to_string(path).ok();
    let memory = read("/proc/meminfo")?;
    let swap = field(&memory, "SwapFree:").unwrap_or(0.0);
    let machine = 1024.0 * (field(&memory, "MemAvailable:")? + swap);
    Some(machine.min(control_group_room(read)))
}

/// Containers and cluster jobs are limited by their control group and by each of its ancestors.
fn control_group_room(read: impl Fn(&str) -> Option<String>) -> f64 {
    let mut room = f64::INFINITY;
    for line in read("/proc/self/cgroup").unwrap_or_default().lines() {
        let (root, limit, used, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("", "memory.max", "anon ", group),
            [_, "memory", group] => ("/memory", "memory.limit_in_bytes", "total_rss ", group),
            _ => continue,
        };
        for group in std::path::Path::new(group).ancestors() {
            let group = group.to_string_lossy();
            let folder = format!("/sys/fs/cgroup{root}{}", group.trim_end_matches('/'));
            let number = |file, key| field(&read(&format!("{folder}/{file}"))?, key);
            if let Some(limit) = number(limit, "") {
                room = room.min(limit - number("memory.stat", used).unwrap_or(0.0));
            }
        }
    }
    room.max(0.0)
}

/// Zeros that will all be overwritten with draws.
pub(crate) fn for_draws(length: usize) -> Result<Vec<f64>> {
    let mut values = zeros(length)?;
    ask_for_huge_pages(&mut values);
    Ok(values)
}

/// Faulting in a fresh array by 4 kB pages costs more than making its draws.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "the advice is given through C")]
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_gives_the_size_and_the_remedies() {
        let message = require(3.2e15, "the trace", "Keep less.").unwrap_err().to_string();
        assert!(message.starts_with("the trace would take 3.2 PB"), "{message}");
        assert!(message.ends_with("Keep less."), "{message}");
        assert!(require(1e30, "the trace", "").is_err());
        assert!(require(40e6, "the trace", "").is_ok());
        assert!(zeros(usize::MAX / 4).is_err());
    }

    #[test]
    fn the_tightest_control_group_decides() {
        let read = |path: &str| {
            let text = match path {
                "/proc/self/cgroup" => "0::/job/step\n",
                "/sys/fs/cgroup/job/step/memory.max" => "max\n",
                "/sys/fs/cgroup/job/memory.max" => "1000\n",
                "/sys/fs/cgroup/job/memory.stat" => "anon 300\nfile 600\n",
                "/sys/fs/cgroup/memory.max" => "5000\n",
                _ => return None,
            };
            Some(text.to_owned())
        };
        assert_eq!(control_group_room(read), 700.0);
        assert_eq!(control_group_room(|_| None), f64::INFINITY);
    }
}
