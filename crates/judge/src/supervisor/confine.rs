//! Limits and confinement, taken on by the supervisor and inherited by all that it starts.

use std::io;
use std::path::Path;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use scathe_evidence::{Limits, Memory};

use crate::scratch::{STDERR, STDOUT, WORK};

pub fn limit(limits: &Limits) -> io::Result<()> {
    lower(Resource::Core, 0)?;
    lower(Resource::Fsize, limits.file_bytes)?;
    if let Memory::AddressSpace(bytes) = limits.memory {
        lower(Resource::As, bytes)?;
    }
    Ok(())
}

fn lower(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).maximum.map_or(to, |most| most.min(to)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}

/// Lets this thread write only in the scratch folder. False where the kernel has no Landlock.
pub fn writes_to(scratch: &Path, streams: &Path) -> bool {
    // The streams by name too, since opening /dev/stdout opens the file behind it.
    let allowed = [scratch.join(WORK), streams.join(STDOUT), streams.join(STDERR)];
    let writes = AccessFs::from_write(ABI::V3);
    let restrict = || {
        Ruleset::default()
            .handle_access(writes)?
            .create()?
            .add_rules(path_beneath_rules(allowed, writes))?
            .add_rules(path_beneath_rules(["/dev/null", "/dev/zero", "/dev/full"], writes))?
            .restrict_self()
    };
    restrict().is_ok_and(|status| status.ruleset != RulesetStatus::NotEnforced)
}
