//! A crate outside the workspace that depends on ppl, as a user's does.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

pub struct UserCrate(PathBuf);

impl UserCrate {
    /// In a folder of that name beside this program. `packages` are its dependencies, each with its folder in
    /// the checkout.
    pub fn new(name: &str, packages: &[(&str, &str)], keeps_builds: bool) -> Result<Self> {
        let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let folder = std::env::current_exe()?.with_file_name(name);
        if !keeps_builds && folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(folder.join("src"))?;
        let mut manifest =
            "[package]\nname = \"analysis\"\nedition = \"2024\"\n[workspace]\n[dependencies]\n".to_owned();
        for (package, place) in packages {
            manifest += &format!("{package} = {{ path = {:?} }}\n", checkout.join(place));
        }
        fs::write(folder.join("Cargo.toml"), manifest)?;
        fs::copy(checkout.join("Cargo.lock"), folder.join("Cargo.lock"))?;
        let made = Self(folder);
        made.write("main", "")?;
        made.cargo(&["fetch"])?;
        Ok(made)
    }

    pub fn write(&self, module: &str, source: &str) -> Result<()> {
        Ok(fs::write(self.0.join(format!("src/{module}.rs")), source)?)
    }

    /// What the command prints.
    pub fn cargo(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = Command::new(env!("CARGO"))
            .args(arguments)
            .arg("--manifest-path")
            .arg(self.0.join("Cargo.toml"))
            .env("CARGO_TARGET_DIR", self.0.join("target"))
            .env("RUSTC_WRAPPER", "")
            .output()?;
        match output.status.success() {
            true => Ok(output.stdout),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    }
}
