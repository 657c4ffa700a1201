//! The rewrites that `#[without(..)]` can switch off.

use crate::diagnostics::suggestion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pass {
    Fuse,
    Hoist,
    Precompute,
    Collapse,
    Merge,
    Logs,
    Split,
    Rescale,
    Shard,
    Lanes,
}

const NAMES: [&str; 10] =
    ["fuse", "hoist", "precompute", "collapse", "merge", "logs", "split", "rescale", "shard", "lanes"];

impl Pass {
    pub fn name(self) -> &'static str {
        NAMES[self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Passes {
    off: [bool; NAMES.len()],
}

impl Passes {
    pub fn switch_off(&mut self, name: &str) -> Result<(), String> {
        match NAMES.iter().position(|known| *known == name) {
            Some(position) => self.off[position] = true,
            None if name == "all" => self.off.fill(true),
            None => {
                return Err(format!("the rewrites are `{}` and `all`{}", NAMES.join("`, `"), suggestion(name, NAMES)));
            }
        }
        Ok(())
    }

    pub(super) fn allows(&self, pass: Pass) -> bool {
        !self.off[pass as usize]
    }
}
