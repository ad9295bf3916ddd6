//! Prints the kernel of one launch: its parameters, and the prologue that fills the context.

use super::Extra;
use super::printer::{InferredTypes, Printer, identifier};
use super::refusal::PrintResult;
use super::spaces::resolved;
use crate::device::Warps;
use crate::gpu::{Argument, Launch};
use crate::lang::tree::VariableId;
use crate::lang::types::{Space, Type};

const POINTER_BYTES: u64 = 8;
const PROBE_PARAMETERS: &str =
    "global uint4* ws_logs, global ulong* ws_blocks, uint ws_block_count, uint ws_room";
const OPEN_LOG: &str = "ws->log = ws_open_log(ws_logs, ws_blocks, ws_block_count, ws_room);";

/// What comes before a kernel's own statements.
#[derive(Default)]
struct KernelEntry {
    /// The kernel's own parameters, then those of `extras`, then the probes'.
    parameters: Vec<String>,
    /// These join `parameters` once the kernel's own are all there.
    extra_parameters: Vec<String>,
    extras: Vec<Extra>,
    prologue: String,
}

impl KernelEntry {
    fn add_statement(&mut self, statement: &str) {
        self.prologue += &format!("    {statement}\n");
    }

    fn add_extra(&mut self, parameter: String, argument: Extra) {
        self.extra_parameters.push(parameter);
        self.extras.push(argument);
    }
}

impl Printer<'_> {
    /// Prints the kernel of the batch's launch with this index. Gives its name, and the extra arguments that it takes.
    pub(super) fn kernel(&mut self, index: usize) -> PrintResult<(String, Vec<Extra>)> {
        let launch = &self.batch.launches[index];
        let function = &self.program.functions[launch.kernel];
        self.inferred = InferredTypes::default();

        let mut entry = KernelEntry::default();
        self.create_context(&mut entry, launch.shape.block.count());
        for (&id, argument) in function.parameters.iter().zip(&launch.arguments) {
            self.bind_parameter(&mut entry, id, argument);
        }
        for space in [Space::Shared, Space::Global, Space::Constant] {
            for id in self.program.variables_used(launch.kernel, space) {
                if self.is_in_context(id) {
                    self.bind_context_variable(&mut entry, launch, id);
                }
            }
        }
        entry.parameters.append(&mut entry.extra_parameters);
        if self.target.probes {
            entry.parameters.push(PROBE_PARAMETERS.into());
            entry.add_statement(OPEN_LOG);
        }

        let attribute = &self.target.attribute;
        let name = format!("{}_k{index}", identifier(&function.name));
        let parameters = entry.parameters.join(", ");
        let prologue = entry.prologue;
        let body = self.body(function)?;
        self.functions +=
            &format!("\n{attribute}kernel void {name}({parameters}) {{\n{prologue}{body}}}\n");
        Ok((name, entry.extras))
    }

    fn create_context(&self, entry: &mut KernelEntry, block_threads: u64) {
        entry.add_statement("ws_context context, *ws = &context;");
        entry.add_statement("local int ws_count;");
        entry.add_statement("ws->count = &ws_count;");
        if self.target.warps == Warps::Emulated {
            entry.add_statement(&format!(
                "local uint ws_scratch[{block_threads}]; ws->scratch = ws_scratch;"
            ));
        }
    }

    fn bind_parameter(&mut self, entry: &mut KernelEntry, id: VariableId, argument: &Argument) {
        let ty = resolved(&self.program.variables[id].ty);
        let name = self.variable_name(id);
        self.inferred.variables.insert(id, ty.clone());
        if ty.is_struct()
            && let Argument::Value { bytes, .. } = argument
        {
            self.bind_struct(entry, &ty, &name, bytes.len() as u64, argument);
            return;
        }
        entry.parameters.push(self.declaration(&ty, &name));
        // OpenCL passes only whole buffers, so a pointer into the middle of one is moved there by the kernel.
        if let Some((element, _)) = ty.pointee()
            && let [(_, _, skipped_bytes)] = argument.targets()[..]
            && skipped_bytes > 0
        {
            let skipped_elements = skipped_bytes / self.program.layouts.size(element).max(1);
            entry.add_statement(&format!("{name} += {skipped_elements};"));
        }
    }

    /// A kernel may not take a struct that holds pointers. So it takes the struct's bytes, and each pointer as an
    /// extra argument, and puts them together in a union.
    fn bind_struct(
        &mut self,
        entry: &mut KernelEntry,
        ty: &Type,
        name: &str,
        size: u64,
        argument: &Argument,
    ) {
        let whole = self.declaration(ty, "whole");
        let raw_type = format!("ws_bytes_{size}");
        self.declare(&raw_type, |_| {
            format!("typedef struct {{ uchar bytes[{size}]; }} {raw_type};")
        });
        entry.parameters.push(format!("{raw_type} {name}_raw"));

        let slots = size.div_ceil(POINTER_BYTES);
        let members = format!("{raw_type} raw; {whole}; global char* pointers[{slots}];");
        entry.add_statement(&format!(
            "union {{ {members} }} {name}_parts = {{{name}_raw}};"
        ));
        for (offset, buffer, skipped_bytes) in argument.targets() {
            let pointer = format!("{name}_{offset}");
            let slot = offset / POINTER_BYTES;
            entry.add_extra(format!("global char* {pointer}"), Extra::Buffer(buffer));
            entry.add_statement(&format!(
                "{name}_parts.pointers[{slot}] = {pointer} + {skipped_bytes};"
            ));
        }
        let declaration = self.declaration(ty, name);
        entry.add_statement(&format!("{declaration} = {name}_parts.whole;"));
    }

    fn bind_context_variable(&mut self, entry: &mut KernelEntry, launch: &Launch, id: VariableId) {
        let address = self.provide_storage(entry, launch, id);
        let name = self.variable_name(id);
        let pointer = self.type_name(&self.context_pointer_type(id));
        entry.add_statement(&format!("ws->{name} = ({pointer}){address};"));
        self.context_variables.insert(id);
    }

    /// Gives a variable its memory, and gives the code for that memory's address.
    fn provide_storage(
        &mut self,
        entry: &mut KernelEntry,
        launch: &Launch,
        id: VariableId,
    ) -> String {
        let variable = &self.program.variables[id];
        let name = self.variable_name(id);
        // As in CUDA, all `extern __shared__` arrays start at one address. A `ulong2` aligns it to 16 bytes.
        if variable.dynamic {
            if !entry.extras.contains(&Extra::DynamicShared) {
                entry.add_extra("local ulong2* ws_dynamic".into(), Extra::DynamicShared);
            }
            return "ws_dynamic".into();
        }
        if variable.space == Space::Shared {
            let declaration = self.declaration_in(Space::Shared, &resolved(&variable.ty), &name);
            entry.add_statement(&format!("{declaration} __attribute__((aligned(16)));"));
            return format!("&{name}");
        }
        // A launch has a buffer for each global or constant variable that its kernel uses.
        if let Some(buffer) = launch.buffer_of(id) {
            let space = self.variable_space(id).opencl_name();
            entry.add_extra(format!("{space} char* {name}"), Extra::Buffer(buffer));
        }
        name
    }
}
