//! A fault in a kernel, with what the host did to bring it about.

use std::sync::Arc;

use super::{Explained, ProgramFault};
use crate::check::{Fault, wording};
use crate::exec::allocation::Allocation;
use crate::exec::site::Site;
use crate::gpu::Argument;
use crate::lang::Dialect;
use crate::lang::scalar::Value;
use crate::lang::token::Name;
use crate::sim::LaunchContext;
use crate::trace::{Finding, Fingerprint, Kind};

/// An address below this came from a null pointer.
const NULL_PAGE_BYTES: u64 = 1 << 16;

pub struct KernelFault {
    pub fault: Fault,
    pub context: Arc<LaunchContext>,
    pub launched_at: Site,
    /// The allocation that the fault concerns.
    pub allocation: Option<Allocation>,
    pub stray: Option<StrayPointer>,
    pub fate: Fate,
}

/// What has become of the results of a launch with a fault.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Unknown,
    Used,
    /// They were made from undefined memory, but written over before anything read them.
    Replaced,
}

/// A pointer that leads to nothing on the device.
pub enum StrayPointer {
    Freed(Allocation),
    /// The host's twin of this `__device__` variable.
    Shadow(Name),
    Elsewhere(u64),
}

impl ProgramFault for KernelFault {
    fn repeats(&self, earlier: &Self) -> bool {
        self.file() == earlier.file() && self.fingerprint().matches(&earlier.fingerprint())
    }

    fn explain(&self) -> Explained {
        if self.fate == Fate::Replaced {
            return Explained::Note(format!(
                "`{}`, launched{}, reads memory that nothing has written. Its result is replaced \
                 unread, so it is taken for a warm-up.",
                self.context.launch.function().name,
                self.launched_at.on_line()
            ));
        }
        let mut finding = self.fault.to_finding(&self.context);
        if let Some(stray) = &self.stray {
            self.explain_stray(stray, &mut finding);
        }
        if let Some(allocation) = &self.allocation {
            self.explain_allocation(allocation, &mut finding);
        }
        let shape = self.context.shape();
        let label = match self.dialect() {
            Dialect::Cuda => format!("launched as <<<{}, {}>>>", shape.grid, shape.block),
            Dialect::OpenCl => format!(
                "launched as {} {} of {}",
                shape.grid,
                if shape.grid.count() == 1 {
                    "group"
                } else {
                    "groups"
                },
                shape.block
            ),
        };
        self.launched_at.label(&mut finding, label);
        Explained::Finding(finding)
    }
}

impl KernelFault {
    fn fingerprint(&self) -> Fingerprint {
        self.fault.fingerprint(&self.context)
    }

    fn file(&self) -> &str {
        let kernel = self.context.launch.function();
        &self.context.sources().file(kernel.span.file).name
    }

    fn dialect(&self) -> Dialect {
        self.context.program().dialect
    }

    fn explain_stray(&self, stray: &StrayPointer, finding: &mut Finding) {
        let Fault::OutOfBounds(access) = &self.fault else {
            return;
        };
        let thread = wording::thread_name(&self.context, access.thread);
        let verb = wording::access_verb(&self.context, access.thread.pc);
        let (message, fix) = match stray {
            StrayPointer::Elsewhere(address) if *address < NULL_PAGE_BYTES => {
                finding.fix = "allocate it on the device before the launch. A function that \
                               allocates must be given the pointer's address, or it changes only \
                               its own copy"
                    .into();
                return;
            }
            StrayPointer::Freed(allocation) => {
                allocation
                    .allocated_at
                    .label(finding, allocation.origin_label());
                if let Some(freed_at) = &allocation.freed_at {
                    freed_at.label(finding, "freed here");
                }
                let name = allocation.host_name();
                (
                    format!("{thread} {verb} `{name}` after it was freed"),
                    "free it only after its last use".into(),
                )
            }
            StrayPointer::Shadow(name) => (
                format!(
                    "{thread} {verb} through the host's address of the device variable `{name}`"
                ),
                format!(
                    "use `{name}` by its name in the kernel, or get its address with \
                     `cudaGetSymbolAddress`"
                ),
            ),
            StrayPointer::Elsewhere(address) => match self.parameter_near(*address) {
                Some(name) => (
                    format!("{thread} {verb} `{name}`, which points to the host's memory"),
                    "a kernel cannot follow a host pointer: pass one from `cudaMalloc`, and copy \
                     the data with `cudaMemcpy`"
                        .into(),
                ),
                None => (
                    format!(
                        "{thread} {verb} through a pointer that does not point to device memory"
                    ),
                    "copying a struct or an array of pointers does not copy what they point to: \
                     allocate each on the device, and store those pointers in the copy"
                        .into(),
                ),
            },
        };
        finding.kind = Kind::WrongMemory;
        finding.message = message;
        finding.fix = fix;
    }

    /// The pointer parameter that an address outside the device's memory most likely came from.
    fn parameter_near(&self, address: u64) -> Option<&Name> {
        let launch = &self.context.launch;
        let distance = |(index, argument): (usize, &Argument)| {
            let Argument::Value { bytes, pointers } = argument else {
                return None;
            };
            let parameter = launch.parameter(index);
            parameter.ty.pointee().filter(|_| pointers.is_empty())?;
            let distance = address.abs_diff(u64::from_le_bytes(*bytes.first_chunk()?));
            (distance < 1 << 32).then_some((distance, &parameter.name))
        };
        let nearest = launch
            .arguments
            .iter()
            .enumerate()
            .filter_map(distance)
            .min();
        nearest.map(|(_, name)| name)
    }

    fn explain_allocation(&self, allocation: &Allocation, finding: &mut Finding) {
        match &self.fault {
            Fault::OutOfBounds(access) => {
                let is_past_end = (0..=u32::MAX.into()).contains(&access.pointer.offset());
                if is_past_end {
                    finding.fix = self.fix_for_overrun(allocation);
                }
            }
            Fault::UndefinedValue(_) => {
                finding.fix = match self.dialect() {
                    Dialect::Cuda => {
                        "new device memory holds garbage: fill it with `cudaMemcpy` or \
                         `cudaMemset` before a kernel reads it, and check that the size is in bytes"
                    }
                    Dialect::OpenCl => {
                        "a new buffer holds garbage: write or fill it before a kernel reads it, \
                         and check that the size is in bytes"
                    }
                }
                .into();
            }
            // Where the memory came from says nothing about a race in it.
            _ => return,
        }
        allocation
            .allocated_at
            .label(finding, allocation.origin_label());
    }

    fn fix_for_overrun(&self, allocation: &Allocation) -> String {
        let element_bytes = allocation.element_bytes();
        let counts_elements = self
            .integer_arguments()
            .any(|number| number == allocation.bytes)
            || self.context.shape().threads() == allocation.bytes;
        if element_bytes > 1 && counts_elements && !allocation.is_variable {
            return format!(
                "a size is in bytes, and not in elements: multiply it by the element's `sizeof`, \
                 here {element_bytes}"
            );
        }
        "guard the access, as in `if (i < n)`, or allocate more".into()
    }

    fn integer_arguments(&self) -> impl Iterator<Item = u64> {
        let launch = &self.context.launch;
        launch
            .arguments
            .iter()
            .enumerate()
            .filter_map(|(index, argument)| {
                let Argument::Value { bytes, .. } = argument else {
                    return None;
                };
                let scalar = launch
                    .parameter(index)
                    .ty
                    .scalar()
                    .filter(|scalar| !scalar.is_float())?;
                let bits = scalar.read(bytes);
                Value { scalar, bits }.as_integer().try_into().ok()
            })
    }
}
