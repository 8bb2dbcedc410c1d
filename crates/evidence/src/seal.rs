//! seal.json: written last, with the fingerprint of every file.
//!
//! The seal shows that a folder is finished and unharmed. Anyone can compute it again, so it proves nothing
//! against an editor: that is the verifier's work.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader};

use serde::{Deserialize, Serialize};

use crate::digest::{Fingerprint, Hashing, Sha256};
use crate::error::{At, EvidenceError, Result};
use crate::folder::Folder;
use crate::json::{self, Stamp};
use crate::lines::line;
use crate::shard::{Receipt, Shard};

/// The seal. Files under `cases/` are left to the rows that name them, since there may be millions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seal {
    format: String,
    version: u32,
    /// The plan's identity.
    pub plan_sha256: Sha256,
    /// Every file, by its name in the folder.
    pub files: BTreeMap<String, Fingerprint>,
}

impl Seal {
    /// Describes a folder as it is now.
    pub fn measure(folder: &Folder) -> Result<Self> {
        let mut names: Vec<_> =
            ["plan.json", "origin.json", "controls.jsonl", "summary.json"].map(String::from).into();
        if folder.has("baseline") {
            names.push("baseline".into());
        }
        names.extend(folder.plan().inputs.keys().map(|name| format!("inputs/{name}")));
        for shard in folder.shards()? {
            names.extend(Shard::FILES.iter().chain(&["done.json"]).map(|name| shard.file(name)));
        }
        let files = names
            .into_iter()
            .map(|name| Ok((name.clone(), folder.fingerprint(&name)?)))
            .collect::<Result<_>>()?;
        let Stamp { format, version } = folder.stamp("seal");
        Ok(Self { format, version, plan_sha256: folder.plan_sha256(), files })
    }
}

impl Folder {
    /// Whether the folder is finished.
    pub fn is_sealed(&self) -> bool {
        self.has("seal.json")
    }

    /// Writes controls.jsonl from those of the shards, then the summary, then the seal.
    pub fn seal(&self, summary: &impl Serialize) -> Result<()> {
        let mut controls = Vec::new();
        self.join_controls(&mut controls)?;
        self.replace("controls.jsonl", |file| io::Write::write_all(file, &controls))?;
        self.write_document("summary.json", summary)?;
        self.write_document("seal.json", &Seal::measure(self)?)
    }

    /// Refuses a folder that is unfinished, or in which a file differs from the seal, from the plan's list
    /// of inputs or from its shard's receipt.
    pub fn check_seal(&self) -> Result<Seal> {
        if !self.is_sealed() {
            return Err(EvidenceError::Unsealed(self.quoted()));
        }
        let stored = self.document::<Seal>("seal.json", "seal")?;
        let measured = Seal::measure(self)?;
        self.compare_seals(&stored, &measured)?;

        for (name, frozen) in &self.plan().inputs {
            let name = format!("inputs/{name}");
            if measured.files.get(&name) != Some(frozen) {
                return Err(self.invalid(&name, "differs from the input that the plan froze"));
            }
        }

        let shards = self.shards()?;
        if shards.is_empty() {
            return Err(self.invalid("shards", "is missing"));
        }
        for shard in shards {
            Receipt::check_against(self, shard, |name| {
                measured.files.get(name).copied().ok_or_else(|| self.invalid(name, "is missing"))
            })?;
        }

        let mut joined = Hashing::new(io::sink());
        self.join_controls(&mut joined)?;
        self.check_file(
            "controls.jsonl",
            &joined.finish().0,
            "differs from the controls that the shards recorded",
        )?;
        Ok(measured)
    }

    fn compare_seals(&self, stored: &Seal, measured: &Seal) -> Result<()> {
        for (name, file) in &measured.files {
            if stored.files.get(name) != Some(file) {
                return Err(
                    self.invalid(name, "does not match the seal, so one of them changed after sealing")
                );
            }
        }
        if let Some(name) = stored.files.keys().find(|&name| !measured.files.contains_key(name)) {
            return Err(
                self.invalid("seal.json", format!("lists `{name}`, which is missing or no part of evidence"))
            );
        }
        // Nothing else vouches for the seal's own bytes.
        if self.read("seal.json")? != json::document(measured).at(self.path())? {
            return Err(self.invalid("seal.json", "was changed after it was written"));
        }
        Ok(())
    }

    /// The summary of a finished folder.
    pub fn summary<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        if !self.is_sealed() {
            return Err(EvidenceError::Unsealed(self.quoted()));
        }
        self.document("summary.json", "summary")
    }

    fn join_controls(&self, out: &mut impl io::Write) -> Result<()> {
        line(&self.stamp("controls")).and_then(|stamp| out.write_all(&stamp)).at(self.path())?;
        for shard in self.shards()? {
            let mut controls = BufReader::new(self.file(&shard.file("controls.jsonl"))?);
            // Each shard's file begins with a stamp of its own.
            controls.skip_until(b'\n').at(self.path())?;
            io::copy(&mut controls, out).at(self.path())?;
        }
        Ok(())
    }
}
