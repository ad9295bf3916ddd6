//! One launch of a whole program, with the memory that it started from, so that it can be run again on its own.

use std::fmt;
use std::sync::Arc;

use super::buffer::Buffer;
use super::buffer_shape::BufferShape;
use super::plan::{Launch, Plan};
use super::request::Request;
use crate::arch::Arch;
use crate::gpu::{self, Placement};
use crate::lang::Input;
use crate::lang::token::Name;
use crate::lang::types::Leaf;
use crate::source::{Error, Result};

pub struct Replay {
    /// It numbers buffers by their places in `buffers`.
    pub launch: gpu::Launch,
    pub buffers: Vec<ReplayBuffer>,
}

pub struct ReplayBuffer {
    pub name: Name,
    pub element_bytes: u64,
    /// The scalars of one element. There is at least one.
    pub leaves: Vec<Leaf>,
    /// Launches that start from the same bytes share them.
    pub bytes: Arc<[u8]>,
    pub placement: Placement,
    /// Nothing had written any of it.
    pub is_undefined: bool,
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.launch.text())
    }
}

impl Replay {
    /// The file that the kernel was compiled from.
    pub fn input(&self) -> Input {
        let file = self.launch.module.sources.file(0);
        Input {
            name: file.name.clone(),
            text: file.text.clone(),
            ..Input::default()
        }
    }

    pub(super) fn plan(&self, input: &Input, request: &Request, arch: Arch) -> Result<Plan> {
        let module = &self.launch.module;
        if input.text != module.sources.file(0).text {
            return Err(Error::new(
                "this launch and its data come from a run of the program, so an edit cannot \
                 change it",
                "quit, and run `warpscope exec --scope` again",
            ));
        }
        let launch = Launch {
            kernel: self.launch.kernel,
            shape: self.launch.shape,
            work_dim: None,
            dynamic_shared: self.launch.dynamic_shared,
            arguments: self.launch.arguments.clone(),
            text: self.launch.text(),
            guessed: false,
            guessed_shared: false,
            guessed_arguments: Vec::new(),
            guessed_iota: false,
            has_guessed_code: false,
            host_span: None,
            inference: None,
            values: Vec::new(),
            kernel_text: self.launch.function().name.to_string(),
        };
        Ok(Plan {
            program: module.program.clone(),
            sources: module.sources.clone(),
            arch,
            launches: vec![launch],
            buffers: (0..self.buffers.len())
                .map(|index| self.buffer(index))
                .collect(),
            expectations: Vec::new(),
            request: request.clone(),
            guesses: Vec::new(),
            notes: Vec::new(),
            fragment: None,
            old_warp_calls: Vec::new(),
        })
    }

    fn buffer(&self, index: usize) -> Buffer {
        let kept = &self.buffers[index];
        let binding = self
            .launch
            .variables
            .iter()
            .find(|(_, buffer)| *buffer == index);
        Buffer {
            name: kept.name.clone(),
            element_bytes: kept.element_bytes,
            leaves: kept.leaves.clone(),
            bytes: kept.bytes.to_vec(),
            variable: binding.map(|&(variable, _)| variable),
            shape: BufferShape::from(kept.bytes.len() as u64 / kept.element_bytes),
            is_image: false,
            shown: true,
            guessed: false,
            allocation: None,
            is_row_table: false,
            undefined: kept.is_undefined,
            placement: Some(kept.placement),
        }
    }
}
