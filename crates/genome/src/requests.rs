//! Finds each contig of the FASTA in the undamaged archive.

use std::collections::HashMap;

use scathe_engine::{JobError, Result};
use scathe_evidence::audit::Request;
use scathe_text::{Escaped, message};

use crate::archive::{ArchivedContig, Listing};
use crate::truth::Scanned;

/// The requests in frozen order, and the archive's contigs that are not among them.
pub(super) fn match_up(
    assemblies: &[Scanned],
    listing: Listing,
) -> Result<(Vec<Request>, Vec<ArchivedContig>)> {
    match listing {
        Listing::Contigs(entries) => by_name(assemblies, entries),
        Listing::Bare(length) => Ok((by_position(assemblies, length), Vec::new())),
    }
}

fn by_name(
    assemblies: &[Scanned],
    entries: Vec<ArchivedContig>,
) -> Result<(Vec<Request>, Vec<ArchivedContig>)> {
    let mut unclaimed: HashMap<String, Vec<ArchivedContig>> = HashMap::new();
    for entry in entries {
        unclaimed.entry(entry.contig.clone()).or_default().push(entry);
    }

    let mut requests = Vec::new();
    for Scanned { path, contigs } in assemblies {
        let usual = Some(crate::archive::sample_name(path));
        for contig in contigs {
            let holders = unclaimed.get_mut(&contig.name).filter(|holders| !holders.is_empty());
            let holders = holders.ok_or_else(|| {
                JobError::Control(message! {
                    "the archive has no contig " (contig.name.as_str()) " of " (path.escaped())
                    "; pass the FASTA that it was made from"
                })
            })?;
            // A file that was renamed since `agc create` is matched by its order. The control tests the guess.
            let chosen = holders.iter().position(|entry| entry.sample == usual).unwrap_or(0);
            let ArchivedContig { sample, contig: name, span } = holders.remove(chosen);
            requests.push(Request { contig: name, bases: contig.bases, sample, span });
        }
    }
    let mut rest: Vec<_> = unclaimed.into_values().flatten().collect();
    rest.sort_by(|one, other| (&one.sample, &one.contig).cmp(&(&other.sample, &other.contig)));
    Ok((requests, rest))
}

/// The last request runs to the end, so that an archive with more bases than the FASTA fails its control.
fn by_position(assemblies: &[Scanned], length: u64) -> Vec<Request> {
    let mut requests = Vec::new();
    let mut start = 0;
    for contig in assemblies.iter().flat_map(|assembly| &assembly.contigs) {
        let span = Some(start..start + contig.bases);
        requests.push(Request { contig: contig.name.clone(), bases: contig.bases, sample: None, span });
        start += contig.bases;
    }
    if let Some(span) = requests.last_mut().and_then(|last| last.span.as_mut()) {
        span.end = span.end.max(length);
    }
    requests
}
