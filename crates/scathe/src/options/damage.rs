//! Damages that the user chose.

use std::path::PathBuf;

use scathe_audit::Chain;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct DamageOptions {
    /// One damage, such as bit:at=203,bit=0; repeat it for a chain. In a folder, add file=PATH. `scathe damage` lists them
    #[arg(long, value_name = "SPEC")]
    pub damage: Vec<String>,

    /// The seed of all that is drawn [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// The file that substituted blocks come from [default: random bytes]
    #[arg(long, value_name = "FILE")]
    pub donor: Option<PathBuf>,

    /// The same file or folder as it was earlier, which stale files and blocks come from
    #[arg(long, value_name = "DIR", conflicts_with = "donor")]
    pub older: Option<PathBuf>,
}

impl DamageOptions {
    pub fn chain(&self) -> Result<Chain, Failure> {
        Chain::parse(&self.damage).map_err(Failure::misuse)
    }
}
