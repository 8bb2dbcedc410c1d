//! An audit of any kind, as the command line asks for it.

use std::path::{Path, PathBuf};

use scathe_damage::Damage;
use scathe_evidence::audit::{Every, Guard, Keep, Outcome};
use scathe_evidence::{ReaderKind, Reading, Text, Tuning};

use crate::audit::{Judged, Options, Prepared, Sampling, Strategy};
use crate::error::Result;
use crate::genome::Native;
use crate::protocol::Axis5;

/// An audit as the user asked for it. The fields that the plan has too mean the same there.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Spec`")]
pub struct Request {
    /// The file that the reader is given.
    pub file: PathBuf,
    /// A sidecar to damage instead of the file.
    pub aim: Option<PathBuf>,
    pub sidecars: Vec<PathBuf>,
    pub donor: Option<PathBuf>,
    pub truth: Option<PathBuf>,
    pub reader_kind: ReaderKind,
    pub reader: Vec<Text>,
    pub decoder: Option<Vec<Text>>,
    pub choice: Choice,
    pub regions: Vec<String>,
    pub reseal: bool,
    pub guards: Vec<Guard>,
    pub reading: Reading,
    pub tuning: Tuning,
    pub keep: Keep,
    pub fail_on: Vec<Outcome>,
    /// Set by [`Native::attach`].
    pub genome: Option<Native>,
}

/// How to choose the cases.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "see `scathe_evidence::v2::audit::Selection`")]
pub enum Choice {
    Drawn { seed: u64, cases: u64, kinds: Vec<&'static Damage> },
    Chosen { seed: u64, chain: Vec<scathe_damage::Spec> },
    Every(Every),
    Protocol,
}

/// Fills the new folder `out` with all that the audit needs.
pub fn prepare(request: &Request, out: &Path) -> Result<Prepared> {
    let sampling = match request.choice.clone() {
        Choice::Drawn { seed, cases, kinds } => Some(Sampling::Drawn { seed, cases, kinds }),
        Choice::Chosen { seed, chain } => Some(Sampling::Chosen { seed, chain: chain.into() }),
        Choice::Every(every) => Some(Sampling::Every(every)),
        Choice::Protocol => None,
    };
    request.prepare_as(&request.options(), sampling.as_ref(), out)
}

impl Request {
    /// What it says beside its reader and its cases, with the defaults for all that it cannot say.
    pub fn options(&self) -> Options {
        let request = self.clone();
        Options {
            aim: request.aim,
            sidecars: request.sidecars,
            donor: request.donor,
            truth: request.truth,
            decoder: request.decoder,
            regions: request.regions,
            reseal: request.reseal,
            guards: request.guards,
            reading: request.reading,
            tuning: request.tuning,
            keep: request.keep,
            fail_on: request.fail_on.into_iter().map(Into::into).collect(),
            ..Options::new(request.file)
        }
    }

    /// Like [`prepare`], with its reader and these options. Without `sampling`, it follows the protocol.
    pub fn prepare_as(&self, options: &Options, sampling: Option<&Sampling>, out: &Path) -> Result<Prepared> {
        let strategy = sampling.map_or(&Axis5 as &dyn Strategy, |sampling| sampling);
        let judged = Judged::Program(self.reader_kind, self.reader.clone());
        let mut prepared = options.prepare_by(&judged, strategy, out)?;
        if let Some(native) = &self.genome {
            native.freeze(options, &mut prepared)?;
        }
        Ok(prepared)
    }
}

impl Native {
    /// Makes this the reader of an audit, and adds the archive's indexes as sidecars.
    pub fn attach(self, request: &mut Request) -> Result<()> {
        self.add_indexes(&request.file, request.aim.as_deref(), &mut request.sidecars)?;
        request.reader_kind = ReaderKind::Native;
        request.reader = self.arguments();
        request.genome = Some(self);
        Ok(())
    }
}
