//! Harmless pictures that test an upload filter: one that is also a zip, and one whose header claims a false size.

use std::io;

use crate::formats::archive::zip_layout::{ZipEntry, ZipWidth, ZipWriter};
use crate::formats::{Error, Format, Plan, Request, Setting};

pub(super) const ALSO_ZIP: Setting =
    Setting::switch("also_zip", "be a valid zip as well, with one small text in it");
pub(super) const DECLARED_SIDE: Setting = Setting::number(
    "declared_side",
    1,
    65_535,
    "the width and height that the header claims, whatever pixels follow; no decoder can read such a file",
);

/// How a format carries a zip near its end, where zip's readers look.
pub(super) struct Carrier {
    pub(super) format: &'static Format,
    /// What the format's files end with.
    pub(super) trailer: &'static [u8],
    /// Puts the zip into a segment that the picture's readers skip.
    pub(super) wrap: fn(&[u8]) -> Vec<u8>,
    /// How many bytes of that segment come before the zip, and how many after it.
    pub(super) before_zip: u64,
    pub(super) after_zip: usize,
}

impl Carrier {
    /// What the request adds to the picture's size.
    pub(super) fn extra(&self, request: &Request) -> Result<u64, Error> {
        Ok(if request.settings.flag(&ALSO_ZIP) { self.segment(0)?.len() as u64 } else { 0 })
    }

    /// Plans the picture, and puts the zip before its trailer if the request asks for one.
    pub(super) fn plan(
        &self,
        request: &Request,
        picture: fn(&Request) -> Result<Option<Plan>, Error>,
    ) -> Result<Option<Plan>, Error> {
        let extra = self.extra(request)?;
        let Some(size) = request.size.checked_sub(extra) else { return Ok(None) };
        match picture(&Request { size, ..request.clone() })? {
            Some(plan) if extra > 0 => {
                let replaced = self.trailer.len() as u64;
                let segment = self.segment(size - replaced)?;
                Ok(Some(plan.with_ending(replaced, [&segment, self.trailer].concat())))
            }
            plan => Ok(plan),
        }
    }

    fn segment(&self, offset: u64) -> Result<Vec<u8>, Error> {
        let zip = zip(offset + self.before_zip, self.after_zip + self.trailer.len());
        zip.map(|zip| (self.wrap)(&zip)).map_err(|error| self.format.encoder_failed(error))
    }
}

/// A zip that begins at `offset` of its file, and takes the `following` bytes as its comment.
fn zip(offset: u64, following: usize) -> io::Result<Vec<u8>> {
    const TEXT: &[u8] = b"This picture is also a zip.\n";
    let mut bytes = Vec::new();
    let mut archive = ZipWriter::new(&mut bytes, ZipWidth::Zip32).starting_at(offset);
    archive.add(&ZipEntry::stored("inside.txt", TEXT.len() as u64, crc32fast::hash(TEXT)), |out| {
        out.write_all(TEXT)
    })?;
    archive.finish(&vec![0; following])?;
    bytes.truncate(bytes.len() - following);
    Ok(bytes)
}
