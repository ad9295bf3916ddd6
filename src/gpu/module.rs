//! A compiled source file, whose kernels can be launched.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::ir;
use crate::lang::tree::{FunctionId, Program};
use crate::source::{Diagnostic, Error, Result, Sources};

pub struct Module {
    pub program: Arc<Program>,
    /// The texts that the program's spans point into.
    pub sources: Sources,
    lowered: Mutex<HashMap<FunctionId, Arc<ir::Kernel>>>,
}

impl Module {
    pub fn new(program: Arc<Program>, sources: Sources) -> Module {
        Module {
            program,
            sources,
            lowered: Mutex::default(),
        }
    }

    /// The instructions of a kernel. They are made on first use, and kept for later launches.
    pub fn lowered(&self, kernel: FunctionId) -> Result<Arc<ir::Kernel>> {
        let mut lowered = self.lowered.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lowered.get(&kernel) {
            return Ok(known.clone());
        }
        let made = ir::lower(&self.program, kernel).map_err(|cause| self.error(cause))?;
        Ok(lowered.entry(kernel).or_insert(Arc::new(made)).clone())
    }

    pub fn error(&self, diagnostic: Diagnostic) -> Error {
        Error::of(vec![diagnostic], &self.sources)
    }
}
