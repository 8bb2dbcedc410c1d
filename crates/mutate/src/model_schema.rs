//! Asks a pydantic model or a zod schema for its JSON Schema.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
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

/// After a name, this has the Node worker answer with a zod schema's JSON Schema, and with nothing for a function.
const ASK_NODE_FOR_SCHEMA: &[u8] = b".~schema";

/// The schema of the model that a validator imports. None for any other validator.
pub(super) fn schema(
    validator: &Reader,
    typed: &[Text],
    tuning: &Tuning,
    home: Option<&Path>,
) -> Result<Option<Value>> {
    let [interpreter, name, ..] = typed else { return Ok(None) };
    let (kind, words) = match validator.importer() {
        Some(Importer::Pydantic) => Importer::PydanticSchema.program(interpreter.clone(), name.clone()),
        Some(Importer::Node) => {
            let asked = [name.as_bytes(), ASK_NODE_FOR_SCHEMA].concat();
            Importer::Node.program(interpreter.clone(), OsStr::from_bytes(&asked).into())
        }
        _ => return Ok(None),
    };
    let mut origin = Origin::default().with_home(home);
    let reader = describe(kind, &words, &mut origin, &[])?;
    let program = Program::locate(&reader, &origin, Path::new("."))?;
    let bounds = Bounds { limits: Needs::default().limits(tuning), confine: tuning.confine };
    let mut executor = ProcessExecutor::start(&program, bounds, Conditions::CURRENT, Arc::default())?;
    let execution = executor.execute(&Subject::single(OsStr::new("nothing"), &Vec::new()))?;
    if execution.returned_none {
        return Ok(None);
    }
    let answer = execution.answer;
    let text = answer.output.read(0, MAX_SCHEMA).map_err(|error| ProcessError::Start(error.to_string()))?;
    serde_json::from_slice(&text).map(Some).map_err(|error| {
        JobError::Usage(message! {
            "the model " (name.quoted()) " gave no JSON Schema of at most 1 MiB ({error}); give one with "
            (Flag::Schema) (answer.stderr_excerpt())
        })
    })
}
