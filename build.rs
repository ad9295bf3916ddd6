//! `ocl` asks the linker for an OpenCL library, which most machines lack. This gives it an empty one, and
//! `src/device/worker/loader.rs` finds the real functions at run time. macOS always has its framework.

use std::path::PathBuf;
use std::{env, fs};

fn main() -> std::io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    for name in ["libOpenCL.a", "OpenCL.lib"] {
        fs::write(folder.join(name), "!<arch>\n")?;
    }
    println!("cargo::rustc-link-search=native={}", folder.display());
    // These are embedded whole, so a new file in one must cause a rebuild too.
    for embedded in ["lessons", "cl", "assets", "runtime"] {
        println!("cargo::rerun-if-changed={embedded}");
    }
    Ok(())
}
