//! A shard: one run of consecutive cases, with a folder of its own.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::digest::{Fingerprint, Sha256};
use crate::error::Result;
use crate::folder::Folder;
use crate::json::Stamp;
use crate::lines::Lines;

/// Keeps the seal, which lists every shard's files, within the size of a record.
const MOST_SHARDS: u64 = 10_000;

/// Part `K` of `N`, counted from 1, and written `K/N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    number: u64,
    of: u64,
}

impl Shard {
    /// The whole plan.
    pub const WHOLE: Self = Self { number: 1, of: 1 };

    /// The files that a shard's receipt covers.
    pub const FILES: [&str; 3] = ["blobs.pack", "controls.jsonl", "observations.jsonl.zst"];

    /// Part `number` of `of`.
    pub fn new(number: u64, of: u64) -> std::result::Result<Self, String> {
        if number == 0 || number > of || of > MOST_SHARDS {
            return Err(format!("a shard is K/N, with K from 1 to N and N at most {MOST_SHARDS}"));
        }
        Ok(Self { number, of })
    }

    /// Returns K, which counts from 1.
    pub fn number(self) -> u64 {
        self.number
    }

    /// Returns N, the number of shards in the split.
    pub fn of(self) -> u64 {
        self.of
    }

    /// All N shards of the same split, in order.
    pub fn siblings(self) -> impl Iterator<Item = Self> {
        (1..=self.of).map(move |number| Self { number, ..self })
    }

    /// The indices of this shard's cases in a plan of `cases`.
    pub fn cases(self, cases: u64) -> Range<u64> {
        let edge = |number: u64| (u128::from(cases) * u128::from(number) / u128::from(self.of)) as u64;
        edge(self.number - 1)..edge(self.number)
    }

    /// The shard's folder, as a name in the evidence.
    pub fn folder(self) -> String {
        format!("shards/{}-of-{}", self.number, self.of)
    }

    /// One of the shard's files, as a name in the evidence.
    pub fn file(self, name: &str) -> String {
        format!("{}/{name}", self.folder())
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (number, of) = text.split_once('/').unwrap_or_default();
        Self::new(number.trim().parse().unwrap_or(0), of.trim().parse().unwrap_or(0))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.of)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

/// A shard's done.json: written once its last case and its closing control have run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Receipt {
    format: String,
    version: u32,
    /// The plan that the shard ran.
    pub plan_sha256: Sha256,
    /// The shard.
    pub shard: Shard,
    /// Its files, by their names in its folder.
    pub files: BTreeMap<String, Fingerprint>,
}

impl Receipt {
    /// Describes a shard's files as they are now.
    pub fn measure(folder: &Folder, shard: Shard) -> Result<Self> {
        let Stamp { format, version } = folder.stamp("shard");
        let files =
            Shard::FILES.iter().map(|&name| Ok((name.to_owned(), folder.fingerprint(&shard.file(name))?)));
        Ok(Self {
            format,
            version,
            plan_sha256: folder.plan_sha256(),
            shard,
            files: files.collect::<Result<_>>()?,
        })
    }

    /// Refuses a finished shard that belongs to another plan, or whose files changed since.
    pub fn check(folder: &Folder, shard: Shard) -> Result<()> {
        Self::check_against(folder, shard, |name| folder.fingerprint(name))
    }

    /// Like [`Self::check`], for a caller that has measured the files already.
    pub(crate) fn check_against(
        folder: &Folder,
        shard: Shard,
        measure: impl Fn(&str) -> Result<Fingerprint>,
    ) -> Result<()> {
        let stored: Self = folder.document(&shard.file("done.json"), "shard")?;
        if (stored.plan_sha256, stored.shard) != (folder.plan_sha256(), shard) {
            let why = format!(
                "is shard {} of another plan, {}; remove it and run it again",
                stored.shard, stored.plan_sha256
            );
            return Err(folder.invalid(&shard.folder(), why));
        }
        for name in Shard::FILES {
            if stored.files.get(name) != Some(&measure(&shard.file(name))?) {
                return Err(folder.invalid(&shard.file(name), "changed after its shard was finished"));
            }
        }
        Ok(())
    }
}

impl Folder {
    /// All the shards of the split that this folder's work was begun in; none if it was not begun.
    pub fn shards(&self) -> Result<Vec<Shard>> {
        let mut split: Option<Shard> = None;
        for name in self.list("shards")? {
            let shard = name.replace("-of-", "/").parse::<Shard>().ok();
            // Anything else there is the user's.
            let Some(shard) = shard.filter(|shard| shard.folder() == format!("shards/{name}")) else {
                continue;
            };
            if split.replace(shard).is_some_and(|earlier| earlier.of != shard.of) {
                return Err(self.invalid("shards", "holds shards of different splits; remove those of one"));
            }
        }
        Ok(split.into_iter().flat_map(Shard::siblings).collect())
    }

    /// Whether a shard has its receipt.
    pub fn is_done(&self, shard: Shard) -> bool {
        self.has(&shard.file("done.json"))
    }

    /// One shard's observations.
    pub fn shard_observations<T>(&self, shard: Shard) -> Result<Lines<T>> {
        self.lines(&shard.file("observations.jsonl.zst"), "observations")
    }

    /// One shard's controls.
    pub fn shard_controls<T>(&self, shard: Shard) -> Result<Lines<T>> {
        self.lines(&shard.file("controls.jsonl"), "controls")
    }

    /// Every observation in plan order, each with the shard whose pack its blobs are in.
    pub fn observations<T: DeserializeOwned>(
        &self,
    ) -> Result<impl Iterator<Item = Result<(Shard, T)>> + use<'_, T>> {
        Ok(self.shards()?.into_iter().flat_map(|shard| {
            let (rows, error) = match self.shard_observations::<T>(shard) {
                Ok(rows) => (Some(rows), None),
                Err(error) => (None, Some(Err(error))),
            };
            rows.into_iter().flatten().map(move |row| Ok((shard, row?))).chain(error)
        }))
    }

    /// Every control of a sealed folder.
    pub fn controls<T>(&self) -> Result<Lines<T>> {
        self.lines("controls.jsonl", "controls")
    }
}
