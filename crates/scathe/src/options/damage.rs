//! Damages that the user chose.

use std::path::PathBuf;

use scathe_damage::Spec;

use crate::failure::Failure;

#[derive(clap::Args)]
pub struct DamageOptions {
    /// One damage, such as bit:at=203,bit=0; repeat it for a chain. `scathe damage` lists them
    #[arg(long, value_name = "SPEC")]
    pub damage: Vec<String>,

    /// The seed of all that is drawn [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,

    /// The file that substituted blocks come from [default: random bytes]
    #[arg(long, value_name = "FILE")]
    pub donor: Option<PathBuf>,
}

impl DamageOptions {
    pub fn chain(&self) -> Result<Vec<Spec>, Failure> {
        self.damage.iter().map(|spec| spec.parse().map_err(Failure::usage)).collect()
    }
}
