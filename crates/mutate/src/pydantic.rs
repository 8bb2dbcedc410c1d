//! Asks a pydantic model for its JSON Schema.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use scathe_engine::limits::Needs;
use scathe_engine::{JobError, Result};
use scathe_evidence::{Importer, Origin, Reader, Text, Tuning};
use scathe_process::Executor;
use scathe_process::ProcessExecutor;
use scathe_process::{Bounds, Conditions, ProcessError, Program, Subject, describe};
use scathe_text::{Flag, message};
use serde_json::Value;

/// As large as a schema in a file may be.
const MAX_SCHEMA: u64 = 1 << 20;

/// The schema of the model that a validator imports. None for any other validator.
pub(super) fn schema(validator: &Reader, typed: &[Text], tuning: &Tuning) -> Result<Option<Value>> {
    let (Some(Importer::Pydantic), [interpreter, name, ..]) = (validator.importer(), typed) else {
        return Ok(None);
    };
    let (kind, words) = Importer::PydanticSchema.program(interpreter.clone(), name.clone());
    let mut origin = Origin::default();
    let reader = describe(kind, &words, &mut origin, &[])?;
    let program = Program::locate(&reader, &origin, Path::new("."))?;
    let bounds = Bounds { limits: Needs::default().limits(tuning), confine: tuning.confine };
    let mut executor = ProcessExecutor::start(&program, bounds, Conditions::CURRENT, Arc::default())?;
    let answer = executor.execute(&Subject::single(OsStr::new("nothing"), &Vec::new()))?.answer;
    let text = answer.output.read(0, MAX_SCHEMA).map_err(|error| ProcessError::Start(error.to_string()))?;
    serde_json::from_slice(&text).map(Some).map_err(|error| {
        JobError::Usage(message! {
            "the model " (name.quoted()) " gave no JSON Schema of at most 1 MiB ({error}); give one with "
            (Flag::Schema) (answer.stderr_excerpt())
        })
    })
}
