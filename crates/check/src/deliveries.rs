//! Further cases for a server: a file over the size limit, sent so that a careless count of its bytes goes wrong.

use scathe_evidence::check::{Case, Delivery, Expected, Upload};

/// Returns the further cases. `sizes` has the size of each case's file.
pub fn over_the_limit(cases: &[Case], sizes: &[u64]) -> Vec<Case> {
    let sized = || cases.iter().zip(sizes.iter().copied());
    // A manifest about sizes has a file exactly at the limit, and none larger that must be accepted.
    let Some(limit) =
        sized().filter(|(case, _)| case.expected == Expected::Accept).map(|(_, size)| size).max()
    else {
        return Vec::new();
    };
    let too_large = sized().filter(|(case, size)| {
        case.expected == Expected::Reject && case.reason == "size_limit" && *size > limit
    });
    let Some((case, _)) = too_large.min_by_key(|(_, size)| *size) else { return Vec::new() };

    let ways = [
        ("pieces", Delivery::PausedAt(limit), "It is sent in two pieces, and the first ends at the limit."),
        ("chunked", Delivery::NoLength, "It is sent in chunks, with no stated length."),
    ];
    let further = ways.map(|(suffix, delivery, how)| Case {
        id: format!("{}-{suffix}", case.id),
        file: Upload { delivery: Some(delivery), ..case.file.clone() },
        detail: format!("{} {how}", case.detail).trim_start().into(),
        ..case.clone()
    });
    further.into()
}
