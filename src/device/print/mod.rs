//! Prints the typed tree as OpenCL C 1.2, with probes if they are wanted.
//!
//! OpenCL has no generic pointers and no shared variables outside a kernel. So a function is printed once for each
//! set of address spaces that it is called with, and reaches such variables through a context that the kernel makes.

mod expression;
mod intrinsic;
mod spaces;
mod statement;
mod types;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Warps;
use crate::lang::Dialect;
use crate::lang::builtins::Intrinsic;
use crate::lang::tree::{ExprKind, FunctionId, Program, VariableId};
use crate::lang::types::{Qualifiers, Space, Type};
use crate::launch::{Argument, Plan};
use crate::source::Diagnostic;

type Printed<T> = Result<T, Diagnostic>;

pub const EXTENSIONS: &str =
    "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n";

pub struct Target {
    /// Defines the `ws_` warp operations.
    pub prelude: String,
    pub attribute: String,
    pub probes: bool,
    pub warps: Warps,
    pub options: String,
}

/// An argument that a printed kernel takes after its own.
pub enum Extra {
    Buffer(usize),
    DynamicShared,
}

pub struct Source {
    pub source: String,
    /// For each launch.
    pub kernels: Vec<(String, Vec<Extra>)>,
}

/// A function, for one set of parameter types.
#[derive(Clone, Default)]
struct Instance {
    result: Option<Type>,
    /// Its variables' types, with their address spaces filled in.
    variables: HashMap<VariableId, Type>,
}

struct Printer<'a> {
    plan: &'a Plan,
    program: &'a Program,
    target: &'a Target,
    /// Structs, constants and helpers, each after what it uses.
    declarations: String,
    declared: HashSet<String>,
    functions: String,
    instances: HashMap<(FunctionId, Vec<Type>), (String, Type)>,
    current: Instance,
    /// The variables that functions reach through the context.
    in_context: BTreeSet<VariableId>,
}

pub fn print(plan: &Plan, target: &Target) -> Printed<Source> {
    let mut printer = Printer {
        plan,
        program: &plan.program,
        target,
        declarations: String::new(),
        declared: HashSet::new(),
        functions: String::new(),
        instances: HashMap::new(),
        current: Instance::default(),
        in_context: BTreeSet::new(),
    };
    let kernels = (0..plan.launches.len())
        .map(|launch| printer.kernel(launch))
        .collect::<Printed<_>>()?;
    let fields: Vec<String> = printer
        .in_context
        .clone()
        .into_iter()
        .map(|id| printer.declaration(&printer.pointer_to(id), &printer.name(id)))
        .collect();
    let (probes, log) = if target.probes {
        (include_str!("../../../cl/device/probe.cl"), "ws_log log; ")
    } else {
        ("", "")
    };
    let context = format!(
        "typedef struct {{ {log}local int* count; local uint* scratch; {} }} ws_context;\n",
        fields
            .iter()
            .map(|field| format!("{field}; "))
            .collect::<String>()
    );
    Ok(Source {
        source: [
            EXTENSIONS,
            &target.prelude,
            probes,
            "\n",
            &printer.declarations,
            &context,
            &printer.functions,
        ]
        .concat(),
        kernels,
    })
}

impl Printer<'_> {
    /// Adds a declaration, unless one of this name is there already.
    fn declare(&mut self, name: &str, text: impl FnOnce(&mut Self) -> String) {
        if self.declared.insert(name.into()) {
            let text = text(self);
            self.declarations += &text;
            self.declarations.push('\n');
        }
    }

    /// The number keeps it apart from keywords and from other scopes.
    fn name(&self, id: VariableId) -> String {
        format!("{}_{id}", identifier(&self.program.variables[id].name))
    }

    /// Where a variable is on the device. CUDA's constants may be set by the launch, so they are buffers.
    fn space(&self, id: VariableId) -> Space {
        match self.program.variables[id].space {
            Space::Constant if self.program.dialect == Dialect::Cuda => Space::Global,
            space => space,
        }
    }

    /// Whether it is a constant that the printed source can hold itself.
    fn is_literal(&self, id: VariableId) -> bool {
        self.space(id) == Space::Constant
            && self.program.variables[id].initial.is_some()
            && !self
                .plan
                .buffers
                .iter()
                .any(|buffer| buffer.variable == Some(id) && buffer.shown)
    }

    fn pointer_to(&self, id: VariableId) -> Type {
        let ty = match &self.program.variables[id].ty {
            Type::Array(element, 0) => Type::Array(element.clone(), 1),
            ty => ty.clone(),
        };
        spaces::settled(&ty).pointer(Qualifiers {
            space: self.space(id),
            ..Qualifiers::default()
        })
    }

    fn needs_context(&self, function: FunctionId) -> bool {
        let mut needs = self.target.probes && !self.program.functions[function].built_in;
        self.program.walk_reachable(function, &mut |expr| {
            needs |= match expr.kind {
                ExprKind::Variable(id) => self.space(id) != Space::Private && !self.is_literal(id),
                ExprKind::Call(callee, _) => {
                    self.target.probes && !self.program.functions[callee].built_in
                }
                ExprKind::Intrinsic(Intrinsic::Warp(..), _) => self.target.warps == Warps::Emulated,
                ExprKind::Intrinsic(intrinsic, _) => {
                    intrinsic == Intrinsic::Barrier { counts: true }
                }
                _ => false,
            };
        });
        needs
    }

    /// Prints `function` for these parameter types if that is still to do, and gives its name and result.
    fn instance(&mut self, function: FunctionId, parameters: Vec<Type>) -> Printed<(String, Type)> {
        let key = (
            function,
            parameters.iter().map(spaces::settled).collect::<Vec<_>>(),
        );
        if let Some(known) = self.instances.get(&key) {
            return Ok(known.clone());
        }
        let definition = &self.program.functions[function];
        let name = format!("{}_f{}", identifier(&definition.name), self.declared.len());
        self.declared.insert(name.clone());
        let instance = Instance {
            result: None,
            variables: definition
                .parameters
                .iter()
                .copied()
                .zip(key.1.clone())
                .collect(),
        };
        let caller = std::mem::replace(&mut self.current, instance);
        let body = self.body(function)?;
        let result = spaces::settled(self.current.result.as_ref().unwrap_or(&definition.result));
        let mut list: Vec<String> = definition
            .parameters
            .iter()
            .zip(&key.1)
            .map(|(&id, ty)| self.declaration(ty, &self.name(id)))
            .collect();
        list.extend(
            self.needs_context(function)
                .then(|| "ws_context* ws".into()),
        );
        let head = self.declaration(
            &result,
            &format!(
                "{name}({})",
                if list.is_empty() {
                    "void".into()
                } else {
                    list.join(", ")
                }
            ),
        );
        self.functions += &format!("\n{head} {{\n{body}}}\n");
        self.current = caller;
        self.instances.insert(key, (name.clone(), result.clone()));
        Ok((name, result))
    }

    fn kernel(&mut self, launch: usize) -> Printed<(String, Vec<Extra>)> {
        let (kernel, arguments) = (
            self.plan.launches[launch].kernel,
            &self.plan.launches[launch].arguments,
        );
        let function = &self.program.functions[kernel];
        let name = format!("{}_k{launch}", identifier(&function.name));
        self.current = Instance::default();
        let (mut list, mut extra_list, mut extras) = (Vec::new(), Vec::new(), Vec::new());
        let mut setup = vec![
            "ws_context context, *ws = &context;".to_string(),
            "local int ws_count;".into(),
            "ws->count = &ws_count;".into(),
        ];
        if self.target.warps == Warps::Emulated {
            setup.push(format!(
                "local uint ws_scratch[{}]; ws->scratch = ws_scratch;",
                self.plan.launches[launch].shape.block.count()
            ));
        }
        for (&id, argument) in function.parameters.iter().zip(arguments) {
            let (ty, name) = (
                spaces::settled(&self.program.variables[id].ty),
                self.name(id),
            );
            self.current.variables.insert(id, ty.clone());
            let (true, Argument::Value { bytes, .. }) = (ty.is_struct(), argument) else {
                list.push(self.declaration(&ty, &name));
                if let ([(_, _, skipped @ 1..)], Some((element, _))) =
                    (&argument.targets()[..], ty.pointee())
                {
                    setup.push(format!(
                        "{name} += {};",
                        skipped / self.program.layouts.size(element).max(1)
                    ));
                }
                continue;
            };
            // A kernel may not take a struct that holds pointers, so it takes the bytes and then each pointer.
            let (raw, whole) = (
                format!("ws_bytes_{}", bytes.len()),
                self.declaration(&ty, "whole"),
            );
            self.declare(&raw, |_| {
                format!("typedef struct {{ uchar bytes[{}]; }} {raw};", bytes.len())
            });
            list.push(format!("{raw} {name}_raw"));
            setup.push(format!(
                "union {{ {raw} raw; {whole}; global char* pointers[{}]; }} {name}_parts = {{{name}_raw}};",
                bytes.len().div_ceil(8)
            ));
            for (offset, buffer, skipped) in argument.targets() {
                extra_list.push(format!("global char* {name}_{offset}"));
                extras.push(Extra::Buffer(buffer));
                setup.push(format!(
                    "{name}_parts.pointers[{}] = {name}_{offset} + {skipped};",
                    offset / 8
                ));
            }
            setup.push(format!(
                "{} = {name}_parts.whole;",
                self.declaration(&ty, &name)
            ));
        }
        let statics = [Space::Shared, Space::Global, Space::Constant]
            .into_iter()
            .flat_map(|space| self.program.variables_used(kernel, space));
        for id in statics
            .filter(|&id| !self.is_literal(id))
            .collect::<Vec<_>>()
        {
            let (variable, name, pointer) = (
                &self.program.variables[id],
                self.name(id),
                self.pointer_to(id),
            );
            let address = if variable.dynamic {
                if !extras
                    .iter()
                    .any(|extra| matches!(extra, Extra::DynamicShared))
                {
                    extra_list.push("local ulong2* ws_dynamic".into());
                    extras.push(Extra::DynamicShared);
                }
                "ws_dynamic".into()
            } else if variable.space == Space::Shared {
                setup.push(format!(
                    "{} __attribute__((aligned(16)));",
                    self.placed_declaration(&spaces::settled(&variable.ty), Space::Shared, &name)
                ));
                format!("&{name}")
            } else {
                extra_list.push(format!("{} char* {name}", self.space(id).opencl_name()));
                extras.extend(
                    self.plan
                        .buffers
                        .iter()
                        .position(|buffer| buffer.variable == Some(id))
                        .map(Extra::Buffer),
                );
                name.clone()
            };
            self.in_context.insert(id);
            setup.push(format!(
                "ws->{name} = ({}){address};",
                self.declaration(&pointer, "")
            ));
        }
        list.extend(extra_list);
        if self.target.probes {
            list.push(
                "global uint4* ws_logs, global ulong* ws_blocks, uint ws_block_count, uint ws_room"
                    .into(),
            );
            setup
                .push("ws->log = ws_open_log(ws_logs, ws_blocks, ws_block_count, ws_room);".into());
        }
        let (body, setup) = (
            self.body(kernel)?,
            setup
                .iter()
                .map(|line| format!("    {line}\n"))
                .collect::<String>(),
        );
        self.functions += &format!(
            "\n{}kernel void {name}({}) {{\n{setup}{body}}}\n",
            self.target.attribute,
            list.join(", ")
        );
        Ok((name, extras))
    }
}

fn identifier(name: &str) -> String {
    let letters: String = name
        .trim_start_matches('_')
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    if letters.starts_with(|c: char| c.is_ascii_alphabetic()) {
        letters
    } else {
        format!("t{letters}")
    }
}
