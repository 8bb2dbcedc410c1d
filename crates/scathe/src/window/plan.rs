//! What running an evidence folder again would do. The folder may come from anyone.

use std::path::Path;

use scathe_engine::Result;
use scathe_engine::report::escape;
use scathe_evidence::{Folder, Reader, Set};

use crate::evidence;

#[derive(Default)]
pub struct Conduct {
    /// The programs that it starts, or the address that it uploads to, as escaped text.
    pub programs: Vec<String>,
    /// Whether it was planned without `--no-confine`.
    pub confined: bool,
}

/// The folder itself, or else the audits of its set that have a plan.
pub fn folders(path: &Path) -> scathe_evidence::Result<Vec<Folder>> {
    let Some(set) = Set::read(path)? else { return Ok(vec![Folder::open(path)?]) };
    let members = set.members.iter().map(|member| path.join(&member.name));
    members.filter(|member| member.join("plan.json").exists()).map(|member| Folder::open(&member)).collect()
}

pub fn conduct(folder: &Folder) -> Result<Conduct> {
    let programs = evidence::job_of(folder)?.programs(folder)?;
    let lines = programs.local.iter().map(with_interpreter).chain(programs.server);
    Ok(Conduct { programs: lines.map(escape::line).collect(), confined: programs.is_confined })
}

/// An interpreter is a program like any other, so the user must see it too.
fn with_interpreter(reader: &Reader) -> String {
    match (reader.importer(), reader.arguments.first()) {
        (Some(_), Some(interpreter)) => reader.command_line_under(interpreter),
        _ => reader.command_line(),
    }
}
