//! How often a uniformly random flip goes unnoticed.

use scathe_evidence::audit::{Counts, Outcome, Share, Uniform};

/// Estimates the share of random flips that go unnoticed. Returns `None` if no flip was tried.
pub fn uniform(flips: &Counts, is_exhaustive: bool) -> Option<Uniform> {
    let unnoticed = flips.silent_error + flips.get(Outcome::Accepted);
    let flips = flips.total();
    if flips == 0 {
        return None;
    }
    let rate = unnoticed as f64 / flips as f64;
    let interval = if is_exhaustive { [rate; 2] } else { wilson(unnoticed, flips) };
    Some(Uniform { flips, unnoticed, rate: rate.into(), interval: interval.map(Share::from) })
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
        assert_eq!(uniform(&Counts::default(), false), None);
    }
}
