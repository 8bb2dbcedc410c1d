//! Released functions that take the types of format version 1. Each converts them for its successor.

pub mod audit {
    use std::io::Write;

    use scathe_evidence::Extent;
    use scathe_evidence::audit::{Case, Observation};

    use crate::ReportError;

    /// Shows what a case did just now, beside what the evidence recorded.
    #[deprecated = "use `replay_text`"]
    pub fn replayed(
        case: &Case,
        fresh: &Observation,
        recorded: Option<&Observation>,
        baseline: &Extent,
        stderr: &[u8],
        out: &mut dyn Write,
    ) -> Result<(), ReportError> {
        let recorded = recorded.cloned().map(Into::into);
        crate::audit::replay_text(
            &case.clone().into(),
            &fresh.clone().into(),
            recorded.as_ref(),
            baseline,
            stderr,
            out,
        )
    }
}

pub mod check {
    use std::io::Write;

    use scathe_evidence::Folder;
    use scathe_evidence::check::{Case, Observation};

    use crate::ReportError;

    /// Shows what a case did just now, beside what the evidence recorded.
    #[deprecated = "use `replay_text`"]
    pub fn replayed(
        folder: &Folder,
        plan: &Case,
        now: &Observation,
        recorded: Option<&Observation>,
        out: &mut dyn Write,
    ) -> Result<(), ReportError> {
        let recorded = recorded.cloned().map(Into::into);
        crate::check::replay_text(folder, plan, &now.clone().into(), recorded.as_ref(), out)
    }
}

pub mod mutate {
    use std::io::{self, Write};

    use scathe_evidence::mutate::{Case, Judgement, Record};

    /// Shows what a case did just now, beside what the evidence recorded.
    #[deprecated = "use `replay_text`"]
    pub fn replayed(
        record: &Record,
        case: &Case,
        recorded: Option<&Judgement>,
        now: &Judgement,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let recorded = recorded.cloned().map(Into::into);
        crate::mutate::replay_text(record, case, recorded.as_ref(), &now.clone().into(), out)
    }
}

/// Text from files and readers stays text wherever it is shown.
#[deprecated = "use `escape`"]
pub mod inert {
    /// See [`crate::escape::line`].
    pub fn line(bytes: impl AsRef<[u8]>) -> String {
        crate::escape::line(bytes)
    }

    /// See [`crate::escape::cell`].
    pub fn cell(text: &str) -> std::borrow::Cow<'_, str> {
        crate::escape::cell(text)
    }
}
