//! Measures memory in a fresh process, since a counting allocator would slow every other benchmark.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::program::output_of;

/// Runs this program again with a hidden `option` and a replay, and reads the number that it prints.
pub fn in_child(option: &str, replay: &Path) -> Result<usize> {
    let printed = output_of(Command::new(std::env::current_exe()?).arg(option).arg(replay), &[])?;
    Ok(str::from_utf8(&printed)?.trim().parse()?)
}

/// This process's private memory.
pub fn now() -> Result<usize> {
    bytes_of("smaps_rollup", "Anonymous:")
}

/// The high-water mark sees what was freed again, but lags by some pages, so both count.
pub fn peak_so_far() -> Result<usize> {
    let mark = bytes_of("status", "VmHWM:")?.saturating_sub(bytes_of("status", "RssFile:")?);
    Ok(mark.max(now()?))
}

fn bytes_of(file: &str, label: &str) -> Result<usize> {
    let text = std::fs::read_to_string(format!("/proc/self/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(label));
    let kibibytes = line.context("the kernel does not report memory")?.trim_end_matches("kB");
    Ok(kibibytes.trim().parse::<usize>()? << 10)
}
