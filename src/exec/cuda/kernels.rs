//! Finds the kernel that a stub describes, and compiles it when it is first needed.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::sync::Arc;

use crate::exec::channel::Channel;
use crate::exec::context::Ended;
use crate::gpu::{Module, SharedMemoryUse};
use crate::lang::Unit;
use crate::lang::tree::{FunctionId, VariableId};
use crate::lang::types::Space;
use crate::lang::{DeviceCode, KernelName};

#[derive(Clone)]
pub struct CudaKernel {
    pub module: Arc<Module>,
    /// The address of its file's device code, which tells one file's variables from another's.
    pub module_address: u64,
    pub function: FunctionId,
    pub static_shared: u64,
    pub syncs_grid: bool,
    /// Its variables in global and constant memory.
    pub variables: Arc<[VariableId]>,
    /// `cudaFuncAttributeMaxDynamicSharedMemorySize`, if it has been set.
    pub dynamic_shared_limit: Option<u64>,
    pub preferred_carveout: i32,
}

#[derive(Default)]
pub struct Kernels {
    /// By the addresses of their descriptions.
    units: HashMap<u64, Unit>,
    kernels: HashMap<u64, CudaKernel>,
}

impl Kernels {
    /// `description` is the address of a `Kernel` of `cuda_stubs.h`.
    pub fn get(
        &mut self,
        channel: &mut Channel,
        description: u64,
        cuda_arch: u32,
    ) -> Result<&mut CudaKernel, Ended> {
        let vacant = match self.kernels.entry(description) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let [_, module_address, name, file, line, template_arguments] =
            channel.read_words(description)?;
        let file = channel.read_text(file)?;
        let name = KernelName {
            name: &channel.read_text(name)?,
            template_arguments: read_template_arguments(channel, template_arguments)?,
            file: Path::new(&file),
            line: line as u32,
        };
        let unit = match self.units.entry(module_address) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(vacant) => {
                let [bytes, length] = channel.read_words(module_address)?;
                let code = DeviceCode::from_bytes(&channel.read_bytes(bytes, length)?)?;
                vacant.insert(code.unit(cuda_arch)?)
            }
        };
        let function = name.compile(unit)?;

        // The unit grows as more kernels are compiled, so each takes its own copy of what there is so far.
        let program = Arc::new(unit.program().clone());
        let variables =
            [Space::Global, Space::Constant].map(|space| program.variables_used(function, space));
        Ok(vacant.insert(CudaKernel {
            static_shared: SharedMemoryUse::new(&program, function, 0).static_bytes,
            syncs_grid: program.syncs_grid(function),
            variables: variables.concat().into(),
            module: Arc::new(Module::new(program, unit.sources().clone())),
            module_address,
            function,
            dynamic_shared_limit: None,
            preferred_carveout: -1,
        }))
    }
}

/// Each argument as C++ that the front end can read.
fn read_template_arguments(channel: &mut Channel, mut address: u64) -> Result<Vec<String>, Ended> {
    let mut arguments = Vec::new();
    loop {
        let words @ [signature, is_value, value] = channel.read_words(address)?;
        if signature == 0 {
            return Ok(arguments);
        }
        let ty = type_in(&channel.literal(signature)?);
        arguments.push(if is_value == 0 {
            ty
        } else {
            format!("({ty})({})", value as i64)
        });
        address += size_of_val(&words) as u64;
    }
}

/// The `T` of a signature, which GCC writes as `... [with T = int]` and Clang as `... [T = int]`.
fn type_in(signature: &str) -> String {
    let (_, ty) = signature.split_once("T = ").unwrap_or_default();
    let ty = ty.strip_suffix(']').unwrap_or(ty);
    ty.replace("{anonymous}::", "")
        .replace("(anonymous namespace)::", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_compilers_signatures_give_the_type() {
        assert_eq!(
            type_in("const char* signature() [with T = {anonymous}::Pair<long int, 2>]"),
            "Pair<long int, 2>"
        );
        assert_eq!(
            type_in("const char *signature() [T = (anonymous namespace)::Op]"),
            "Op"
        );
    }
}
