//! Programs and their kernels, and how a source is built.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::objects::{Handle, Kind, Object};
use super::options::BuildOptions;
use super::origin::Located;
use super::refusal::Parameter;
use crate::exec::log::FaultId;
use crate::gpu::{Module, SharedMemoryUse};
use crate::lang::texels::Texels;
use crate::lang::token::Name;
use crate::lang::tree::{Function, FunctionId, Variable, VariableId};
use crate::lang::{Input, OpenClProgram};
use crate::source::{Error, Result};

const BINARY_START: &[u8] = b"warpscope program 1\n";

/// All that a build needs. A program's binary is this.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Recipe {
    pub source: Located,
    pub defines: Vec<String>,
    /// The program's current folder comes first.
    pub folders: Vec<PathBuf>,
    /// Those that `clCompileProgram` was given: the name and the text of each.
    pub headers: Vec<(String, String)>,
}

#[derive(Default)]
pub struct Program {
    /// A program made from a binary has none.
    pub source: Option<Located>,
    pub options: String,
    pub log: String,
    pub stage: Stage,
}

#[derive(Default)]
pub enum Stage {
    #[default]
    Source,
    /// It is a binary, or has been compiled and not linked.
    Compiled(Recipe),
    Built(Rc<Executable>),
    /// With the report of that.
    Failed(FaultId),
}

pub struct Executable {
    pub recipe: Recipe,
    pub module: Arc<Module>,
    /// A kernel that uses something which warpscope lacks has the error that says so.
    pub kernels: Vec<(Name, Result<FunctionId>)>,
    /// The address of each variable at file scope that a launch has used.
    pub variables: RefCell<HashMap<VariableId, u64>>,
}

#[derive(Clone)]
pub struct Kernel {
    pub executable: Rc<Executable>,
    pub function: FunctionId,
    pub arguments: Vec<KernelArgument>,
}

#[derive(Clone)]
pub enum KernelArgument {
    Unset,
    /// The call that should have set it, or made its buffer, was refused.
    Refused(FaultId),
    Value(Vec<u8>),
    /// A kernel does not keep its buffers alive, so it keeps their addresses too, to explain a use after release.
    Buffer {
        handle: Handle,
        address: u64,
        texels: Option<Texels>,
    },
    Local {
        bytes: u64,
    },
}

impl Object for Program {
    const KIND: Kind = Kind::Program;
}

impl Object for Kernel {
    const KIND: Kind = Kind::Kernel;
}

impl Recipe {
    pub fn new(source: &Located, folder: &Path, options: BuildOptions) -> Recipe {
        let mut folders = vec![folder.to_path_buf()];
        folders.extend(options.include_folders);
        Recipe {
            source: source.clone(),
            defines: options.defines,
            folders,
            headers: Vec::new(),
        }
    }

    /// Every call is inlined, so linking is compiling the parts as one text.
    pub fn linked(mut parts: Vec<Recipe>) -> Recipe {
        if parts.len() == 1 {
            return parts.remove(0);
        }
        let mut whole = Recipe::default();
        let mut text = String::new();
        for part in parts {
            let macros = part.defines.iter();
            let macros = macros.map(|define| define.split_once('=').unwrap_or((define, "1")));
            for (name, value) in macros.clone() {
                text += &format!("#define {name} {value}\n");
            }
            text += &format!("{}\n", part.source.given);
            for (name, _) in macros {
                text += &format!("#undef {name}\n");
            }
            whole.folders.extend(part.folders);
            whole.headers.extend(part.headers);
        }
        whole.source = Located::nowhere(text);
        whole
    }

    pub fn to_binary(&self) -> Vec<u8> {
        let mut binary = BINARY_START.to_vec();
        binary.extend(postcard::to_stdvec(self).unwrap_or_default());
        binary
    }

    pub fn from_binary(binary: &[u8]) -> Option<Recipe> {
        postcard::from_bytes(binary.strip_prefix(BINARY_START)?).ok()
    }

    /// Gives the build's warnings too.
    pub fn build(self) -> Result<(Executable, String)> {
        let given_headers = self.write_headers().map_err(|cause| {
            Error::new(
                format!("cannot keep the program's headers: {cause}"),
                "give each a relative name, and check that the temporary folder can be written",
            )
        })?;
        let mut include_folders =
            Vec::from_iter(given_headers.iter().map(|folder| folder.path().into()));
        include_folders.extend(self.folders.iter().cloned());
        let compiled = OpenClProgram::compile(&Input {
            name: self.source.name.clone(),
            text: self.source.text.clone(),
            defines: self.defines.clone(),
            include_folders,
            ..Input::default()
        })?;
        let warnings = Error::of(compiled.warnings, &compiled.sources).to_string();
        let executable = Executable {
            recipe: self,
            module: Arc::new(Module::new(Arc::new(compiled.program), compiled.sources)),
            kernels: compiled.kernels,
            variables: RefCell::default(),
        };
        Ok((executable, warnings))
    }

    fn write_headers(&self) -> std::io::Result<Option<tempfile::TempDir>> {
        if self.headers.is_empty() {
            return Ok(None);
        }
        let folder = tempfile::tempdir()?;
        // Of two with one name, the first counts.
        for (name, text) in self.headers.iter().rev() {
            let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
            if !Path::new(name).components().all(stays_inside) {
                return Err(std::io::ErrorKind::InvalidFilename.into());
            }
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap_or(folder.path()))?;
            std::fs::write(path, text)?;
        }
        Ok(Some(folder))
    }
}

impl Program {
    pub fn recipe(&self) -> Option<&Recipe> {
        match &self.stage {
            Stage::Compiled(recipe) => Some(recipe),
            Stage::Built(executable) => Some(&executable.recipe),
            Stage::Source | Stage::Failed(_) => None,
        }
    }
}

impl Kernel {
    pub fn new(executable: Rc<Executable>, function: FunctionId) -> Kernel {
        let parameters = executable.module.program.functions[function]
            .parameters
            .len();
        Kernel {
            executable,
            function,
            arguments: vec![KernelArgument::Unset; parameters],
        }
    }

    pub fn definition(&self) -> &Function {
        &self.executable.module.program.functions[self.function]
    }

    pub fn variable(&self, index: usize) -> &Variable {
        &self.executable.module.program.variables[self.definition().parameters[index]]
    }

    pub fn parameter(&self, index: usize) -> Parameter {
        let variable = self.variable(index);
        Parameter {
            kernel: self.definition().name.clone(),
            index,
            name: variable.name.clone(),
            ty: variable.ty.clone(),
        }
    }

    /// The local memory of one work-group, with the arguments that have been set so far.
    pub fn local_memory(&self) -> SharedMemoryUse {
        let mut sized_by_host: u64 = 0;
        for argument in &self.arguments {
            if let KernelArgument::Local { bytes } = argument {
                sized_by_host = sized_by_host.saturating_add(*bytes);
            }
        }
        SharedMemoryUse::new(
            &self.executable.module.program,
            self.function,
            sized_by_host,
        )
    }
}

impl Executable {
    pub fn kernel_names(&self) -> Vec<Name> {
        self.kernels.iter().map(|(name, _)| name.clone()).collect()
    }
}
