//! Repairs a member's CRC-32 and size, in each of the up to three places that state them.

use std::ops::Range;

use super::directory::{Directory, Field, Record};
use crate::cursor::{Cursor, Step, Stop, require};
use crate::inflate::Inflater;
use crate::repair::Repair;
use crate::{Map, Role};

pub fn reseal(map: &Map, file: &mut Cursor, changed: Range<u64>) -> Step<Repair> {
    let mut repair = Repair::default();
    // Only data is checksummed, and a checksum lies between any two members' data.
    let Some(data) = map.overlapping(&changed).iter().find(|region| region.role == Role::Payload) else {
        return Ok(repair);
    };
    let (crc, size) = match data.name {
        "stored-data" => (repair.crc32(file, data.start..data.end)?, data.end - data.start),
        "deflate-data" => Inflater::measure(file, data.start..data.end)?,
        _ => return Err(Stop::Odd("the data is encrypted, or compressed by another method")),
    };
    let member = map.units_over(&(data.start..data.end)).next().cloned().unwrap_or_default();
    let local = Record::local(file, member.start)?;
    require(local.end == data.start, "the local header no longer leads to the data")?;

    // Each field to write, with its new value.
    let mut fields = Vec::new();
    for (field, value) in [(local.crc, u64::from(crc)), (local.size, size)] {
        // With a descriptor, writers leave zeros for whatever they did not yet know.
        if !local.has_descriptor() || field.value != 0 {
            fields.push((field, value));
        }
    }

    let mut is_listed = false;
    let directory = Directory::find(file)?.ok_or(Stop::Odd("there is no central directory"))?;
    directory.each(file, |_, at, record| {
        if at == member.start {
            is_listed = true;
            fields.extend([(record.crc, crc.into()), (record.size, size)]);
        }
        Ok(())
    })?;
    require(is_listed, "the central directory no longer lists the member")?;

    // A descriptor has the CRC-32, the compressed size and the size. The sizes are equally wide.
    if let Some(sizes) = map.find("descriptor-sizes", &member) {
        let width = (sizes.end - sizes.start) / 2;
        fields.push((Field { at: sizes.start - 4, ..local.crc }, crc.into()));
        fields.push((Field { at: sizes.end - width, width, value: 0 }, size));
    }

    for (field, value) in fields {
        require(field.width == 8 || value <= u32::MAX.into(), "the new size does not fit its field")?;
        repair.put(file, field.at, &u64::to_le_bytes(value)[..field.width as usize])?;
    }
    Ok(repair)
}
