//! The frozen archive-corruption protocol, as a user of audit: it brings its own cases and its own limits.

pub mod axis5;

use scathe_audit::{Method, PlanInput, Sizes, Strategy, write_cases};
use scathe_engine::rules::Rules;
use scathe_engine::{JobError, Result};
use scathe_evidence::audit::{Selection, Spec, input};
use scathe_evidence::{At, Draft};
use scathe_text::{Flag, ask, message};

/// The protocol's choice of cases.
pub struct Axis5;

impl Strategy for Axis5 {
    fn check(&self, sizes: &Sizes) -> Result<()> {
        if sizes.is_folder {
            return Err(JobError::Usage(
                message! { "the axis5 protocol is for one archive; leave out " (Flag::Protocol) },
            ));
        }
        axis5::check_size("the file", sizes.target, 2, axis5::MOST_ARCHIVE_BYTES)?;
        axis5::check_size("the donor", sizes.donor.ok_or_else(no_donor)?, 1, axis5::MOST_ARCHIVE_BYTES)?;
        axis5::check_size("the right output", sizes.truth.unwrap_or(0), 0, axis5::MOST_OUTPUT_BYTES)
    }

    fn choose(&self, plan: &PlanInput, draft: &mut Draft) -> Result<(Selection, u64)> {
        if plan.donor_equals_target {
            return Err(JobError::Usage(message! {
                "the donor has the same content as the file; give another archive as " (Flag::Donor)
            }));
        }
        draft.add_input(input::PROTOCOL, |out, path| out.write_all(axis5::STATEMENT.as_bytes()).at(path))?;
        write_cases(draft, |list| {
            let cases = axis5::cases(plan.target, plan.donor.ok_or_else(no_donor)?)?;
            cases.into_iter().try_for_each(|case| list.push(&case))?;
            Ok(Selection::Protocol { seed: axis5::SEED })
        })
    }

    fn describe(&self, spec: &mut Spec) {
        spec.protocol = Some(axis5::identity());
        // Its plan follows from its inputs alone.
        spec.left_behind.clear();
    }
}

fn no_donor() -> JobError {
    JobError::Usage(message! {
        "the axis5 protocol takes blocks from a second archive; "
        (ask("pass", Flag::Donor.placeholder("FILE")))
    })
}

/// Has an audit run as the protocol says.
pub fn adapt(method: &mut Method) {
    method.rules = Rules::Fixed;
    method.runs_noise = false;
    method.fixed_limits =
        Some(|output_bytes| axis5::limits(output_bytes.unwrap_or(axis5::MOST_OUTPUT_BYTES)));
    method.check_output =
        |bytes| axis5::check_size("the reader's output", bytes, 0, axis5::MOST_OUTPUT_BYTES);
    method.limits_remedy = Some(message! {
        "The protocol allows 10 s, 2048 MiB of address space and 8 MiB of output; if that is the cause, "
        "leave out " (Flag::Protocol)
    });
}
