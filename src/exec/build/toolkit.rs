//! warpscope's stand-in for a CUDA toolkit: its headers and runtimes, unpacked and built in the cache on first use.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use etcetera::BaseStrategy;
use include_dir::{Dir, File, include_dir};

use super::compiler::{Compiler, run};
use super::error::BuildError;
use super::split::string_literal;
use crate::exec::system::{self, driver};

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

/// Headers that programs include by habit, or for the device's sake, and the one that has all the host needs of them.
const FORWARDING_HEADERS: &[(&str, &str)] = &[
    ("builtin_types.h", "cuda_runtime.h"),
    ("cuda_profiler_api.h", "cuda_runtime.h"),
    ("device_atomic_functions.h", "cuda_runtime.h"),
    ("device_functions.h", "cuda_runtime.h"),
    ("device_launch_parameters.h", "cuda_runtime.h"),
    ("driver_functions.h", "cuda_runtime.h"),
    ("host_defines.h", "cuda_runtime.h"),
    ("math_functions.h", "cuda_runtime.h"),
    ("sm_20_atomic_functions.h", "cuda_runtime.h"),
    ("sm_30_intrinsics.h", "cuda_runtime.h"),
    ("vector_functions.h", "cuda_runtime.h"),
    ("cooperative_groups/reduce.h", "cooperative_groups.h"),
    ("cooperative_groups/scan.h", "cooperative_groups.h"),
    ("cooperative_groups/memcpy_async.h", "cooperative_groups.h"),
    ("channel_descriptor.h", "cuda_runtime.h"),
    ("cuda_pipeline.h", "cuda_runtime.h"),
    ("cuda_texture_types.h", "cuda_runtime.h"),
    ("texture_fetch_functions.h", "cuda_runtime.h"),
    ("texture_types.h", "cuda_runtime.h"),
    ("surface_functions.h", "cuda_runtime.h"),
    ("curand.h", "curand_kernel.h"),
    ("cuda/atomic", "warpscope/cuda_std.h"),
    ("cuda/barrier", "warpscope/cuda_std.h"),
    ("cuda/pipeline", "warpscope/cuda_std.h"),
    ("cuda/std/array", "warpscope/cuda_std.h"),
    ("cuda/std/atomic", "warpscope/cuda_std.h"),
    ("cuda/std/cassert", "warpscope/cuda_std.h"),
    ("cuda/std/cfloat", "warpscope/cuda_std.h"),
    ("cuda/std/climits", "warpscope/cuda_std.h"),
    ("cuda/std/cmath", "warpscope/cuda_std.h"),
    ("cuda/std/cstddef", "warpscope/cuda_std.h"),
    ("cuda/std/cstdint", "warpscope/cuda_std.h"),
    ("cuda/std/limits", "warpscope/cuda_std.h"),
    ("cuda/std/type_traits", "warpscope/cuda_std.h"),
    ("cuda/std/utility", "warpscope/cuda_std.h"),
    ("nvtx3/nvToolsExt.h", "nvToolsExt.h"),
    ("CL/cl_ext.h", "CL/cl.h"),
    ("CL/cl_gl.h", "CL/cl.h"),
    ("CL/cl_gl_ext.h", "CL/cl.h"),
    ("CL/cl_version.h", "CL/cl.h"),
    ("OpenCL/cl.h", "CL/cl.h"),
    ("OpenCL/opencl.h", "CL/cl.h"),
];

/// Makefiles link these by habit. They hold nothing, so a call into one still fails, by name.
const EMPTY_LIBRARIES: [&str; 3] = ["libcuda.a", "libcurand.a", "libnvToolsExt.a"];

/// A folder laid out as CUDA's is, with `bin/nvcc`, `include` and `lib64`.
pub struct Toolkit {
    pub(super) compiler: Compiler,
    home: PathBuf,
    warpscope: PathBuf,
}

impl Toolkit {
    pub fn open() -> Result<Toolkit, BuildError> {
        let compiler = Compiler::find()?;
        let warpscope = std::env::current_exe().unwrap_or_else(|_| "warpscope".into());
        // A change to any of these needs a toolkit of its own.
        let mut hasher = DefaultHasher::new();
        (&compiler, &warpscope, FORWARDING_HEADERS, EMPTY_LIBRARIES).hash(&mut hasher);
        for file in files_of(&RUNTIME) {
            (file.path(), file.contents()).hash(&mut hasher);
        }
        let home = cache_folder().join(format!("toolkit-{:016x}", hasher.finish()));
        let toolkit = Toolkit {
            compiler,
            home,
            warpscope,
        };
        if !toolkit.is_whole() {
            toolkit
                .unpack()
                .map_err(BuildError::cannot_write(&toolkit.home))?;
        }
        Ok(toolkit)
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn include_folder(&self) -> PathBuf {
        self.home.join("include")
    }

    pub fn library_folder(&self) -> PathBuf {
        self.home.join("lib64")
    }

    /// A cleaner of caches may have taken some of its files, and a power cut may have emptied them.
    fn is_whole(&self) -> bool {
        let forwarding = FORWARDING_HEADERS.iter();
        let mut paths: Vec<PathBuf> = forwarding
            .map(|(name, _)| Path::new("include").join(name))
            .collect();
        paths.extend(files_of(&RUNTIME).iter().map(|file| file.path().into()));
        paths.iter().all(|path| has_contents(&self.home.join(path)))
    }

    /// Fills a folder of its own and then renames it, so that two runs at once never see half of one.
    fn unpack(&self) -> std::io::Result<()> {
        let cache = self.home.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(cache)?;
        let scratch = tempfile::tempdir_in(cache)?;
        let folder = scratch.path();
        RUNTIME.extract(folder)?;
        for (name, target) in FORWARDING_HEADERS {
            let path = folder.join("include").join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
            std::fs::write(path, format!("#include <{target}>\n"))?;
        }
        for name in ["bin", "lib64", "opencl"] {
            std::fs::create_dir(folder.join(name))?;
        }
        for name in EMPTY_LIBRARIES {
            std::fs::write(folder.join("lib64").join(name), "!<arch>\n")?;
        }
        system::add_nvcc_command(&self.warpscope, &folder.join("bin/nvcc"))?;
        system::link(Path::new("lib64"), &folder.join("lib"))?;
        if self.home.exists() && !self.is_whole() {
            std::fs::remove_dir_all(&self.home)?;
        }
        match std::fs::rename(folder, &self.home) {
            // Another run was quicker.
            Err(_) if self.is_whole() => Ok(()),
            renamed => renamed,
        }
    }

    /// Makes sure that `libcudart.a` is there.
    pub fn cuda_library(&self) -> Result<PathBuf, BuildError> {
        self.library("lib64/libcudart.a", |scratch, archive| {
            let compile = |source| self.compile_runtime(source, scratch);
            let (calls, host) = rayon::join(|| compile("cuda.cpp"), || compile("cuda_host.cpp"));
            run_quietly(
                Command::new("ar")
                    .arg("rcs")
                    .arg(archive)
                    .args([calls?, host?]),
            )
        })
    }

    /// Makes sure that `libOpenCL.a` is there.
    pub fn opencl_library(&self) -> Result<PathBuf, BuildError> {
        self.library("lib64/libOpenCL.a", |scratch, archive| {
            let object = self.compile_runtime("opencl.cpp", scratch)?;
            run_quietly(Command::new("ar").arg("rcs").arg(archive).arg(object))
        })
    }

    /// The variables that make warpscope the one platform of a program that was built for any OpenCL.
    ///
    /// One library serves as the driver that the program's own ICD loader finds, and in place of the system's loader.
    pub fn opencl_environment(&self) -> Result<Vec<(&'static str, OsString)>, BuildError> {
        let folder = self.home.join("opencl");
        let name = Path::new("opencl").join(driver::FILE_NAME);
        self.library(&name, |scratch, output| {
            let object = self.compile_runtime("opencl.cpp", scratch)?;
            let calls = RUNTIME.get_file("include/CL/cl_calls.h");
            let calls = calls
                .and_then(|file| file.contents_utf8())
                .unwrap_or_default();
            let flags = driver::prepare(&folder, scratch, calls)
                .map_err(BuildError::cannot_write(&folder))?;
            run_quietly(
                self.compiler
                    .command()
                    .arg(object)
                    .args(flags)
                    .arg("-o")
                    .arg(output),
            )
        })?;
        Ok(vec![
            ("OCL_ICD_VENDORS", folder.clone().into()),
            // This would add other drivers.
            ("OCL_ICD_FILENAMES", OsString::new()),
            ("PYOPENCL_CTX", "0".into()),
            driver::search_first(&folder),
        ])
    }

    /// Gives the object, which it puts in `folder`.
    fn compile_runtime(&self, source: &str, folder: &Path) -> Result<PathBuf, BuildError> {
        let object = folder.join(source).with_extension("o");
        let warpscope = string_literal(self.warpscope.as_os_str().as_encoded_bytes());
        let mut command = self.compiler.command();
        command
            .args([
                "-std=c++11",
                "-O1",
                "-fPIC",
                "-fno-exceptions",
                "-fno-rtti",
                "-c",
            ])
            .args(system::COMPILER_FLAGS)
            .arg(format!("-DWARPSCOPE_PROGRAM={warpscope}"))
            .arg("-isystem")
            .arg(self.include_folder())
            .arg(self.home.join("src").join(source))
            .arg("-o")
            .arg(&object);
        run_quietly(&mut command)?;
        Ok(object)
    }

    /// The library at this path in the toolkit. If it is not there yet, `make` builds it at a path in a scratch folder.
    fn library(
        &self,
        name: impl AsRef<Path>,
        make: impl FnOnce(&Path, &Path) -> Result<(), BuildError>,
    ) -> Result<PathBuf, BuildError> {
        let path = self.home.join(name);
        if !has_contents(&path) {
            let scratch =
                tempfile::tempdir_in(&self.home).map_err(BuildError::cannot_write(&path))?;
            let made = scratch.path().join(path.file_name().unwrap_or_default());
            make(scratch.path(), &made)?;
            std::fs::rename(made, &path).map_err(BuildError::cannot_write(&path))?;
        }
        Ok(path)
    }
}

fn run_quietly(command: &mut Command) -> Result<(), BuildError> {
    let output = run(command)?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(BuildError::RuntimeFailed(
        said.lines().take(10).collect::<Vec<_>>().join("\n"),
    ))
}

fn cache_folder() -> PathBuf {
    let base = etcetera::choose_base_strategy().map(|folders| folders.cache_dir());
    base.unwrap_or_else(|_| std::env::temp_dir())
        .join("warpscope")
}

fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

fn files_of<'a>(folder: &'a Dir) -> Vec<&'a File<'a>> {
    let mut files: Vec<&File> = folder.files().collect();
    for inner in folder.dirs() {
        files.extend(files_of(inner));
    }
    files
}
