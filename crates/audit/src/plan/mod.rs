//! The ways to choose an audit's cases.

mod aim;
mod calls;
mod chosen;
mod drawn;
mod holes;
mod input;
mod list;
mod marks;
mod offsets;
mod resealed;
mod sampling;
mod seen;
mod shares;
mod sweep;
mod transfers;
mod trial;
mod unencoded;
mod whole;

use scathe_engine::Result;
use scathe_evidence::Draft;
use scathe_evidence::audit::{Selection, Spec};

pub use self::chosen::{Chain, chosen_case};
pub use self::input::{Layout, Older, PlanInput};
pub use self::list::write_cases;
pub use self::marks::parts as guess_parts;
pub use self::sampling::{Sampling, lacking};
pub use self::transfers::usual_transfer_cases;
pub use self::trial::{Trial, TrialSetup};

/// A way to choose an audit's cases.
pub trait Strategy {
    /// Refuses what it can before anything is copied.
    fn check(&self, sizes: &Sizes) -> Result<()>;

    /// Adds the list of cases to the inputs, unless a rule gives them, and returns their number.
    fn choose(&self, input: &PlanInput, draft: &mut Draft) -> Result<(Selection, u64)>;

    /// Whether some of its cases make calls fail.
    fn fails_calls(&self) -> bool {
        false
    }

    /// Whether some of its cases make transfers fail.
    fn fails_transfers(&self) -> bool {
        false
    }

    /// Whether it aims cases by what the reader does with an undamaged target of this size.
    fn wants_trial(&self, _bytes: u64, _is_served: bool) -> bool {
        false
    }

    /// Whether an earlier plan's cases answer what was asked for.
    fn is_met_by(&self, _earlier: &Selection) -> bool {
        false
    }

    /// Adds what else the plan must say of it.
    fn describe(&self, _spec: &mut Spec) {}
}

/// The lengths of the user's files.
pub struct Sizes {
    /// The bytes of the file or folder to damage.
    pub target: u64,
    /// The bytes of the donor, if there is one.
    pub donor: Option<u64>,
    /// The bytes of the right output, if the user gave it.
    pub truth: Option<u64>,
    /// Whether only some regions of the target may be damaged.
    pub is_narrowed: bool,
    /// Whether the target is a folder.
    pub is_folder: bool,
    /// Whether the user gave an older version of the target.
    pub has_older: bool,
}
