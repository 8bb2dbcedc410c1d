//! Zip.

use std::io::{self, Write};

use super::entries::{self, Entries, Listing};
use super::zip_layout::{Entry, SPARE_FIELD, Width, Writer};
use crate::write::filler::{self, Filler};
use crate::write::format::LARGEST;
use crate::write::{Error, Format, Member, Plan, Request};

pub(crate) static ZIP: Format = Format {
    name: "zip",
    aliases: &[],
    extension: "zip",
    mime: "application/zip",
    description: "an archive of stored files",
    padding: "the members grow; the rest is an extra field, or past 64 kB a member padding.dat",
    version: 1,
    settings: entries::SETTINGS,
    is_archive: true,
    largest: LARGEST,
    smallest,
    plan,
};

/// A member up to this size is held while its checksum is taken. A larger one is made twice.
const LARGEST_HELD: u64 = 1 << 20;

fn unpadded<'a>(width: Width, listing: impl Iterator<Item = (&'a String, u64)>) -> u64 {
    listing.fold(width.end_bytes(), |sum, (name, size)| sum.saturating_add(width.entry_bytes(name, size)))
}

fn listed(width: Width, listing: &Listing) -> u64 {
    unpadded(width, listing.iter().map(|(name, size)| (name, *size)))
}

fn smallest(request: &Request) -> Result<u64, Error> {
    let listing = Entries::of(&ZIP, request)?.smallest();
    Ok(listed(Width::for_archive(listed(Width::Zip32, &listing), listing.len()), &listing))
}

fn plan(request: &Request) -> Result<Option<Plan>, Error> {
    let entries = Entries::of(&ZIP, request)?;
    let width = Width::for_archive(request.size, request.members.len());
    let mut comment = request.label.clone().map(|label| label + "\n").unwrap_or_default().into_bytes();
    let Some(room) = request.size.checked_sub(comment.len() as u64) else { return Ok(None) };
    let Some(members) = entries.largest(request, |listing| listed(width, listing) <= room) else {
        return Ok(None);
    };
    let shared_size = members.last().map(|member| member.size);
    let slack = room - unpadded(width, members.iter().map(|member| (&member.name, member.size)));
    let seed = request.seed;
    let padding_name = entries::padding_name(&members);
    // The comment is the last resort: readers do not miss the end of one, so a file that was cut
    // there would pass as whole.
    let mut spare_field = None;
    let mut padding = None;
    if SPARE_FIELD.contains(&slack) && !members.is_empty() {
        spare_field = Some(filler::noise(seed, (slack - SPARE_FIELD.start()) as usize));
    } else if comment.len() as u64 + slack > *SPARE_FIELD.end() {
        padding = Some(slack - width.entry_bytes(&padding_name, 0));
    } else {
        comment.extend(filler::letters(seed, slack as usize));
    }
    let plan = Plan::new(request, move |out| {
        let mut archive = Writer::new(out, width);
        if let Some(content) = &spare_field {
            archive.pad_next_header(content);
        }
        members.iter().try_for_each(|member| add_member(&mut archive, member))?;
        if let Some(size) = padding {
            add_padding(&mut archive, &padding_name, size, seed)?;
        }
        archive.finish(&comment)
    });
    Ok(Some(entries.record_in(plan, shared_size)))
}

fn add_member(archive: &mut Writer, member: &Member) -> io::Result<()> {
    let entry = |crc32| Entry { name: &member.name, size: member.size, crc32, deflated: None };
    if member.size <= LARGEST_HELD {
        let mut bytes = Vec::with_capacity(member.size as usize);
        member.write_to(&mut bytes)?;
        return archive.add(&entry(crc32fast::hash(&bytes)), |out| out.write_all(&bytes));
    }
    let mut checksum = Checksum(crc32fast::Hasher::new());
    member.write_to(&mut checksum)?;
    archive.add(&entry(checksum.0.finalize()), |out| member.write_to(out))
}

pub(crate) fn add_padding(archive: &mut Writer, name: &str, size: u64, seed: u64) -> io::Result<()> {
    let filler = Filler::noise(seed, size);
    archive.add(&Entry { name, size, crc32: filler.crc32(), deflated: None }, |out| filler.write_to(out))
}

struct Checksum(crc32fast::Hasher);

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
