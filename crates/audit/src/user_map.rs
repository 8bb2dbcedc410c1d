//! A map that the user wrote, in the form that `scathe regions --json` prints.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::At;
use scathe_maps::{Map, Region, Role};
use scathe_text::{Escaped, Flag, Message, message};
use serde::Deserialize;

const MOST_BYTES: u64 = 256 << 20;
const MOST_NAMES: usize = 500;
const LONGEST_NAME: usize = 100;

#[derive(Deserialize)]
struct UserMap {
    format: Option<String>,
    size: Option<u64>,
    regions: Vec<UserRegion>,
    #[serde(default)]
    units: Vec<Range<u64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UserRegion {
    start: u64,
    end: u64,
    name: String,
    role: Option<String>,
}

/// Reads the map of a file of `len` bytes. What it leaves out is `body`, and a region without a role is data.
pub fn read(path: &Path, len: u64) -> Result<Map> {
    let invalid = |why: Message| JobError::Usage(message! { (Flag::Map) " " (path.escaped()) ": " (why) });
    if user_file::measure(path, "the map")? > MOST_BYTES {
        return Err(invalid("it is over the limit of 256 MiB; join some of its regions".into()));
    }
    let text = scathe_text::decode(&std::fs::read(path).at(path)?)
        .map_err(|error| invalid(error.to_string().into()))?;
    let document = serde_json::from_str(&text).map_err(|error| {
        invalid(message! { "{error}; write it as " ["scathe regions --json"] " prints it" })
    })?;
    convert(document, len).map_err(|why| invalid(why.into()))
}

fn convert(mut document: UserMap, len: u64) -> std::result::Result<Map, String> {
    if let Some(size) = document.size.filter(|&size| size != len) {
        return Err(format!("it is for a file of {size} bytes, and this one has {len}; map this file"));
    }
    document.regions.sort_by_key(|row| row.start);
    document.units.sort_by_key(|unit| unit.start);
    check_ranges("region", document.regions.iter().map(|row| row.start..row.end), len)?;
    check_ranges("unit", document.units.iter().cloned(), len)?;

    let mut names = Names::default();
    let mut regions: Vec<Region> = Vec::new();
    let fill_to = |regions: &mut Vec<Region>, end| {
        let start = regions.last().map_or(0, |last| last.end);
        if start < end {
            regions.push(Region { start, end, name: "body", role: Role::Payload });
        }
    };
    for UserRegion { start, end, name, role } in document.regions {
        fill_to(&mut regions, start);
        let role = role.map_or(Ok(Role::Payload), |role| role_named(&role))?;
        regions.push(Region { start, end, name: names.keep(&name)?, role });
    }
    fill_to(&mut regions, len);
    let format = names.keep(document.format.as_deref().unwrap_or("custom"))?;
    Ok(Map {
        format,
        regions,
        units: document.units,
        note: Some("the regions are those that --map gave".into()),
        ..Map::default()
    })
}

fn check_ranges(
    noun: &str,
    ranges: impl Iterator<Item = Range<u64>>,
    len: u64,
) -> std::result::Result<(), String> {
    let mut passed = 0;
    for Range { start, end } in ranges {
        if start >= end || end > len {
            return Err(format!(
                "the {noun} {start}-{end} is not within the file's {len} bytes; `end` is one past its last"
            ));
        } else if start < std::mem::replace(&mut passed, end) {
            return Err(format!("the {noun} {start}-{end} overlaps the one before it; part them"));
        }
    }
    Ok(())
}

fn role_named(word: &str) -> std::result::Result<Role, String> {
    let known = Role::ALL.into_iter().find(|role| role.name().eq_ignore_ascii_case(word.trim()));
    known.ok_or_else(|| {
        format!("there is no role `{word}`; choose from {}", Role::ALL.map(Role::name).join(", "))
    })
}

/// A map's names last as long as the program, so each is stored once, and their number is bounded.
#[derive(Default)]
struct Names(HashMap<String, &'static str>);

impl Names {
    fn keep(&mut self, name: &str) -> std::result::Result<&'static str, String> {
        if self.0.len() > MOST_NAMES || !(1..=LONGEST_NAME).contains(&name.trim().len()) {
            return Err(format!(
                "it may have {MOST_NAMES} names, of 1 to {LONGEST_NAME} bytes each; use fewer or other ones"
            ));
        }
        Ok(self.0.entry(name.trim().to_ascii_lowercase()).or_insert_with_key(|name| name.clone().leak()))
    }
}
