//! How often a uniformly random flip goes unnoticed. Unlike a plan's other rates, it can be compared between files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Counts, Outcome};

/// What became of bit flips at uniformly random positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Uniform {
    /// How many were tried.
    pub flips: u64,
    /// Those that gave wrong data, or that were accepted and could hide it.
    pub unnoticed: u64,
    /// Their share.
    pub rate: Share,
    /// Wilson's 95% interval of that. Where every flip was tried, both ends are the rate.
    pub interval: [Share; 2],
}

/// A fraction from 0 to 1, to nine places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(from = "f64", into = "f64")]
pub struct Share(u64);

const BILLION: f64 = 1e9;

impl From<f64> for Share {
    fn from(fraction: f64) -> Self {
        Self((fraction * BILLION).round() as u64)
    }
}

impl From<Share> for f64 {
    fn from(share: Share) -> Self {
        share.0 as f64 / BILLION
    }
}

impl Uniform {
    /// None without any flip.
    pub fn of(flips: &Counts, is_exhaustive: bool) -> Option<Self> {
        let unnoticed = flips.silent_error + flips.get(Outcome::Accepted);
        let flips = Some(flips.total()).filter(|&flips| flips > 0)?;
        let rate = unnoticed as f64 / flips as f64;
        let interval = if is_exhaustive { [rate; 2] } else { wilson(unnoticed, flips) };
        Some(Self { flips, unnoticed, rate: rate.into(), interval: interval.map(Share::from) })
    }
}

/// Wilson's 95% score interval, which stays honest at none and at all.
fn wilson(hits: u64, trials: u64) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    let found = hits as f64;
    let tried = trials as f64;
    let centre = (found + Z * Z / 2.0) / (tried + Z * Z);
    let reach = Z * (found * (tried - found) / tried + Z * Z / 4.0).sqrt() / (tried + Z * Z);
    let low = if hits == 0 { 0.0 } else { centre - reach };
    let high = if hits == trials { 1.0 } else { centre + reach };
    [low, high]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilson_gives_the_textbook_intervals() {
        let rounded = |hits, trials| wilson(hits, trials).map(|end| format!("{end:.4}"));
        assert_eq!(rounded(81, 263), ["0.2553", "0.3662"]);
        assert_eq!(rounded(0, 20), ["0.0000", "0.1611"]);
        assert_eq!(rounded(29, 29), ["0.8830", "1.0000"]);
        assert_eq!(Uniform::of(&Counts::default(), false), None);
    }
}
