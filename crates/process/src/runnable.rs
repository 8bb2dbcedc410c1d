//! A reader that is either a program or a function of this process.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::error::ProcessError;
use crate::executor::{Bounds, Capabilities, Conditions, Executor};
use crate::function::Function;
use crate::process::ProcessExecutor;
use crate::program::Program;

/// Something to run. Each thread of a run starts an executor of its own from it.
pub enum Runnable<'a> {
    /// A command or a warm worker.
    Program(Box<Program>),
    /// Rust code.
    Function(&'a Function<'a>),
}

impl Runnable<'_> {
    /// What its executors can do.
    pub fn capabilities(&self) -> Capabilities {
        match self {
            Self::Program(program) => program.capabilities(),
            Self::Function(_) => Capabilities { keeps_state: true, ..Capabilities::default() },
        }
    }

    /// Starts an executor. Raising `stop` interrupts a run.
    pub fn start(
        &self,
        bounds: Bounds,
        conditions: Conditions,
        stop: Arc<AtomicBool>,
    ) -> Result<Box<dyn Executor + '_>, ProcessError> {
        match self {
            Self::Program(program) => {
                Ok(Box::new(ProcessExecutor::start(program, bounds, conditions, stop)?))
            }
            Self::Function(function) => function.start(bounds, stop),
        }
    }
}
