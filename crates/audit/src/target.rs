//! The file or folder that an audit damages, on its way into a plan.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use scathe_damage::Source;
use scathe_engine::user_folder::{Likeness, UserFolder};
use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::audit::{Narrowing, Region};
use scathe_evidence::{At, LinesWriter, Tree};
use scathe_maps::Map;
use scathe_text::{Flag, Message, message};

use crate::{folder, user_map};

/// A file or a folder of the user's.
pub enum UserTarget<'a> {
    File(&'a Path, u64),
    Folder(UserFolder),
}

/// What is known of its structure.
pub enum Structure {
    File(Map),
    Folder(Tree),
}

impl<'a> UserTarget<'a> {
    /// Opens a file or a folder. `role` names it in errors, such as "the donor".
    pub fn open(path: &'a Path, role: impl Into<Message> + Copy) -> Result<Self> {
        if !path.is_dir() {
            return Ok(Self::File(path, user_file::measure_filled(path, role)?));
        }
        Ok(Self::Folder(UserFolder::list(path, Likeness::Plain)?))
    }

    /// The earlier version of this target.
    pub fn open_older(&self, path: &'a Path) -> Result<Self> {
        let older = Self::open(path, Flag::Older)?;
        if older.tree().is_some() != self.tree().is_some() {
            let why = message! { (Flag::Older) " must be a folder for a folder, and a file for a file" };
            return Err(JobError::Usage(why));
        }
        Ok(older)
    }

    pub fn tree(&self) -> Option<&Tree> {
        match self {
            Self::File(..) => None,
            Self::Folder(folder) => Some(&folder.tree),
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::File(_, bytes) => *bytes,
            Self::Folder(folder) => folder.tree.bytes(),
        }
    }

    /// Refuses a place for results that lies inside it.
    pub fn keep_out(&self, out: &Path) -> Result<()> {
        match self {
            Self::File(..) => Ok(()),
            Self::Folder(folder) => folder.keep_out(out),
        }
    }

    /// Writes its content. `to` names `out` in errors.
    pub fn pack(&self, out: &mut dyn Write, to: &Path) -> Result<()> {
        match self {
            Self::File(path, _) => Ok(io::copy(&mut File::open(path).at(path)?, out).map(drop).at(to)?),
            Self::Folder(folder) => folder.pack(out, to),
        }
    }

    /// Maps `content`, which is what was packed, and writes the regions. Returns all their names and roles too.
    pub fn survey(
        &self,
        content: &dyn Source,
        user_map: Option<&Path>,
        out: &mut dyn Write,
        to: &Path,
    ) -> Result<(Structure, RegionNames)> {
        let mut writer = LinesWriter::new(out, "regions").at(to)?;
        let mut words = RegionNames::default();
        let mut add = |scathe_maps::Region { start, end, name, role }| {
            if words.known.insert((name, role.name())) {
                words.names.push(name);
            }
            writer.push(&Region { start, end, name: name.into(), role: role.name().into() })
        };
        let structure = match self {
            Self::Folder(folder) => Structure::Folder(folder::survey(&folder.tree, content, add).at(to)?),
            Self::File(path, _) => {
                let map = match user_map {
                    Some(given) => user_map::read(given, content.len())?,
                    None => scathe_maps::map(content).at(path)?,
                };
                map.regions.iter().try_for_each(|&region| add(region)).at(to)?;
                Structure::File(map)
            }
        };
        writer.finish().at(to)?;
        Ok((structure, words))
    }
}

/// What a target's regions are called.
#[derive(Default)]
pub struct RegionNames {
    known: BTreeSet<(&'static str, &'static str)>,
    /// In order of first appearance.
    names: Vec<&'static str>,
}

impl RegionNames {
    /// Refuses a word that is no name, no role and no range within the `longest` file.
    pub fn check(&self, wanted: &[String], longest: u64) -> Result<()> {
        for word in wanted {
            let why = match Narrowing::range(word) {
                Some(range) if range.start < range.end.min(longest) => continue,
                Some(_) => message! {
                    "the range " ["{word}"] " holds none of the file's {longest} bytes; write its first "
                    "byte, and one past its last"
                },
                None if self.known.iter().any(|(name, role)| name == word || role == word) => continue,
                None => message! {
                    "this file has no region " ["{word}"] "; choose from " (self.names.join(", "))
                    ", or a role that " ["scathe regions"] " shows, or a range such as 800-1600"
                },
            };
            return Err(JobError::Usage(why));
        }
        Ok(())
    }
}
