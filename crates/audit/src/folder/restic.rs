//! Finds the list of blobs that ends each of restic's packs. Only a repair reads it, since the index has the same.

use std::io;
use std::path::Path;

use scathe_damage::Source;
use scathe_maps::{Map, Region, Role};

/// The list's nonce and tag, and one entry.
const SHORTEST_LIST: u64 = 32 + 37;

/// A pack is encrypted, so only its path tells what it is. Its last four bytes give the length of the list.
pub fn mark_list_of_blobs(path: &Path, file: &dyn Source, map: &mut Map) -> io::Result<()> {
    let Some(length_at) = file.len().checked_sub(4) else { return Ok(()) };
    if !is_path_of_pack(path) || !map.is_vague() {
        return Ok(());
    }
    let mut length = [0; 4];
    file.read_at(length_at, &mut length)?;
    let length = u32::from_le_bytes(length).into();
    if !(SHORTEST_LIST..length_at).contains(&length) {
        return Ok(());
    }

    let start = length_at - length;
    map.regions.retain(|region| region.start < start);
    if let Some(last) = map.regions.last_mut() {
        last.end = start;
    }
    map.regions.push(Region { start, end: file.len(), name: "list-of-blobs", role: Role::Index });
    Ok(())
}

/// Such as `data/3d/3d37...`, with a SHA-256 for a name.
fn is_path_of_pack(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().map(|part| part.as_encoded_bytes()).collect();
    let [.., b"data", folder, name] = parts[..] else { return false };
    name.len() == 64 && name.iter().all(u8::is_ascii_hexdigit) && folder == &name[..2]
}
