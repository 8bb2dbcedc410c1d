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

    let mut places = Vec::new();
    let directory = Directory::find(file)?.ok_or(Stop::Odd("there is no central directory"))?;
    directory.each(file, |_, at, record| {
        places.extend((at == member.start).then_some((record.crc, record.size)));
        Ok(())
    })?;
    require(!places.is_empty(), "the central directory no longer lists the member")?;
    if let Some(sizes) = map.find("descriptor-sizes", &member) {
        let width = (sizes.end - sizes.start) / 2;
        places.push((
            Field { at: sizes.start - 4, ..local.crc },
            Field { at: sizes.end - width, width, value: 0 },
        ));
    }
    // With a descriptor, writers leave zeros for whatever they did not yet know.
    let is_stated = |field: Field| !local.has_descriptor() || field.value != 0;
    let local_fields =
        [(local.crc, crc.into()), (local.size, size)].into_iter().filter(|(field, _)| is_stated(*field));
    let other_fields =
        places.into_iter().flat_map(|(crc_at, size_at)| [(crc_at, crc.into()), (size_at, size)]);
    for (field, value) in local_fields.chain(other_fields) {
        require(field.width == 8 || value <= u32::MAX.into(), "the new size does not fit its field")?;
        repair.put(file, field.at, &u64::to_le_bytes(value)[..field.width as usize])?;
    }
    Ok(repair)
}
