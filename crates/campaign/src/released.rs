//! Released names. Those that give the types of format version 1 convert what their successors give.
#![expect(deprecated, reason = "they use each other")]

pub mod audit {
    use std::path::Path;

    use scathe_evidence::audit::{Case, Observation};
    use scathe_evidence::{Extent, Fingerprint, Folder};

    use crate::audit::Damaged;
    use crate::{Evaluation, Result};

    /// The case with an id.
    #[deprecated = "use `case_named`"]
    pub fn find_case(folder: &Folder, id: &str) -> Result<Case> {
        crate::audit::case_named(folder, id).map(Into::into)
    }

    impl Damaged<'_> {
        /// Writes a case's file to `out`, which must not exist.
        #[deprecated = "use `save_case`"]
        pub fn save(&self, case: &Case, out: &Path) -> Result<Fingerprint> {
            self.require_one_file()?;
            self.save_case(&case.clone().into(), out)
        }
    }

    /// One case's new run.
    #[deprecated = "use `Replay`"]
    pub struct Replayed {
        /// The row that it gives now, with the guard off.
        pub fresh: Observation,
        /// The row in the evidence, if the folder is sealed and has one with the guard off.
        pub recorded: Option<Observation>,
        /// What its output was compared with.
        pub baseline: Extent,
        /// The start of the reader's stderr.
        pub stderr: Vec<u8>,
    }

    /// Runs the control and then the case.
    #[deprecated = "use `replay_case`"]
    pub fn replay(folder: &Folder, case: &Case, evaluation: &Evaluation) -> Result<Replayed> {
        // A case of version 1 cannot say which file or call it is about, and the plan's own can.
        let planned =
            crate::audit::case_named(folder, &case.id).ok().filter(|planned| planned.steps == case.steps);
        let replay =
            crate::audit::replay_case(folder, &planned.unwrap_or_else(|| case.clone().into()), evaluation)?;
        Ok(Replayed {
            fresh: replay.fresh.into(),
            recorded: replay.recorded.map(Into::into),
            baseline: replay.baseline,
            stderr: replay.stderr,
        })
    }
}

#[cfg(feature = "fixtures")]
pub mod check {
    use scathe_evidence::Folder;
    use scathe_evidence::check::{Case, Observation};
    use scathe_judge::Secrets;

    use crate::{Evaluation, Result};

    /// The case's row in the evidence, if that is sealed.
    #[deprecated = "use `recorded_row`"]
    pub fn recorded(folder: &Folder, case: &Case) -> Result<Option<Observation>> {
        Ok(crate::check::recorded_row(folder, case)?.map(Into::into))
    }

    /// Runs the controls and then the case.
    #[deprecated = "use `replay_case`"]
    pub fn replay(
        folder: &Folder,
        case: &Case,
        secrets: &Secrets,
        evaluation: &Evaluation,
    ) -> Result<Observation> {
        Ok(crate::check::replay_case(folder, case, secrets, evaluation)?.into())
    }
}

#[cfg(feature = "genome")]
pub mod genome {
    /// The hidden command that must be handed to [`run_errand`].
    #[deprecated = "use `HELPER_COMMAND`"]
    pub const ERRAND_COMMAND: &str = crate::genome::HELPER_COMMAND;

    /// Does the work that is written in `folder`, and leaves the reply there.
    #[deprecated = "use `run_helper`"]
    pub fn run_errand(folder: &std::path::Path) -> std::io::Result<()> {
        crate::genome::run_helper(folder)
    }
}

#[cfg(feature = "mutate")]
pub mod mutate {
    use std::sync::Arc;

    use scathe_evidence::Folder;
    use scathe_evidence::mutate::{Case, Judgement, Record};

    use crate::{Evaluation, Result};

    /// One case's new run.
    #[deprecated = "use `Replay`"]
    pub struct Replayed {
        /// What the validator says now.
        pub fresh: Judgement,
        /// What the evidence holds, if the folder is sealed.
        pub recorded: Option<Judgement>,
    }

    /// Judges the untouched response and then the variant.
    #[deprecated = "use `replay_case`"]
    pub fn replay(
        folder: &Folder,
        record: &Arc<Record>,
        case: &Case,
        evaluation: &Evaluation,
    ) -> Result<Replayed> {
        let replay = crate::mutate::replay_case(folder, record, case, evaluation)?;
        Ok(Replayed { fresh: replay.fresh.into(), recorded: replay.recorded.map(Into::into) })
    }
}
