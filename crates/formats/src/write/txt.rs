//! Plain text.

use super::format::LARGEST;
use super::random::Random;
use super::{Error, Format, Plan, Request, prose};

pub(super) static TXT: Format = Format {
    name: "txt",
    aliases: &["text"],
    extension: "txt",
    mime: "text/plain",
    description: "lines of prose",
    padding: "the last line is cut to fit",
    version: 1,
    settings: &[],
    is_archive: false,
    sizes: |_| Ok(0..=LARGEST),
    plan,
};

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let head = request.label.as_ref().map(|label| format!("{label}\n")).unwrap_or_default();
    let Some(room) = request.size.checked_sub(head.len() as u64) else { return Ok(None) };
    let seed = request.seed;
    Ok(Some(Plan::new(request, move |out| {
        out.write_all(head.as_bytes())?;
        let mut random = Random::new(seed);
        let mut left = room;
        while left > 0 {
            let line = prose::line(&mut random);
            let taken = left.min(line.len() as u64);
            out.write_all(&line.as_bytes()[..taken as usize])?;
            left -= taken;
        }
        Ok(())
    })))
}
