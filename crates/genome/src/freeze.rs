//! Adds the FASTA, the truth and the requests to a plan.

use std::io::{self, Write};
use std::os::unix::fs::symlink;

use scathe_audit::{Options, Prepared};
use scathe_engine::{JobError, Result, user_file};
use scathe_evidence::audit::{self, Fasta, Genome, Sidecar, Spec, input};
use scathe_evidence::{At, Draft, EvidenceError, LinesWriter, Text};
use scathe_text::{Escaped, Flag, message};

use crate::archive::Listing;
use crate::helper_process::Task;
use crate::native::Native;
use crate::requests::match_up;
use crate::truth::Truth;

impl Native {
    /// Completes an audit that was prepared with `options`.
    pub(crate) fn freeze(&self, options: &Options, prepared: &mut Prepared) -> Result<()> {
        let Prepared { draft, spec, origin, .. } = prepared;
        let list = Text::from(audit::Request::FILE);
        if spec.target == list || spec.sidecars.iter().any(|sidecar| sidecar.name == list) {
            return Err(JobError::Usage(message! {
                "scathe needs the name {list} for itself; rename that file"
            }));
        }
        let fasta = self.copy_fasta(draft)?;
        let inputs = spec.sidecars.iter().map(|sidecar| sidecar.input.as_str()).chain([input::TARGET]);
        let originals = options.copied().into_iter().chain(self.fasta.iter().map(AsRef::as_ref));
        let inputs = inputs.chain(fasta.iter().map(|fasta| fasta.input.as_str()));
        origin.originals = inputs.zip(originals).map(|(input, path)| (input.into(), path.into())).collect();

        let assemblies = draft.add_input(input::TRUTH, |out, written| {
            let mut truth = Truth::new(out, self.reader, spec.protocol.is_some(), &self.stop);
            let requested = if self.reader.holds_cohort() { fasta.len() } else { 1 };
            for (path, copy) in self.fasta.iter().zip(&fasta).take(requested) {
                truth.add(path, &written.with_file_name(&copy.input))?;
            }
            truth.finish()
        })?;
        let (requests, unrequested) = match_up(&assemblies, self.list(draft, spec)?)?;
        if spec.protocol.is_some()
            && let Some(first) = unrequested.first()
        {
            return Err(JobError::Usage(message! {
                "the axis5 protocol requests every contig, and no FASTA names "
                (unrequested.len().to_string()) " of the archive's, such as " (first.contig.as_str())
                (first.sample.as_ref().map_or(String::new(), |sample| format!(" of sample {sample}")))
                "; pass all that the archive was made from, or leave out " (Flag::Protocol)
            }));
        }
        draft.add_input(audit::Request::FILE, |out, path| write_requests(&requests, out).at(path))?;
        spec.sidecars.push(Sidecar { name: list, input: audit::Request::FILE.into() });
        spec.genome = Some(Genome {
            fasta,
            unrequested: unrequested.len() as u64,
            versions: self.versions.clone(),
            built_with: self.built_with.clone(),
        });
        Ok(())
    }

    fn copy_fasta(&self, draft: &mut Draft) -> Result<Vec<Fasta>> {
        let bytes =
            self.fasta.iter().map(|path| user_file::measure(path, "the FASTA")).sum::<Result<u64>>()?;
        // The copies, and a truth that is at least about as long.
        EvidenceError::need_room(
            draft.path(),
            2 * bytes,
            message! { "put " (Flag::Out) " on another disk" },
        )?;
        let mut copies = Vec::new();
        for path in &self.fasta {
            let input = format!("fasta-{}", copies.len() + 1);
            draft.copy_input(&input, path)?;
            copies.push(Fasta { name: path.file_name().unwrap_or_default().into(), input });
        }
        Ok(copies)
    }

    /// Lists the copy of the archive, through links that have the names that the reader expects.
    fn list(&self, draft: &Draft, spec: &Spec) -> Result<Listing> {
        let inputs = std::path::absolute(draft.path().join("inputs")).at(draft.path())?;
        let parent = scathe_process::scratch_parent()?;
        let folder = scathe_evidence::private_folder("scathe-", &parent).at(&parent)?;
        let sidecars = spec.sidecars.iter().map(|sidecar| (&sidecar.name, sidecar.input.as_str()));
        for (name, input) in sidecars.chain([(&spec.target, input::TARGET)]) {
            symlink(inputs.join(input), folder.path().join(name.as_path())).at(folder.path())?;
        }
        let task = Task::List { archive: (&folder.path().join(spec.opens.as_path())).into() };
        task.send(self.reader, self.library.as_deref(), &self.stop)?.map_err(|why| {
            JobError::Control(message! {
                (self.reader.name()) " cannot list the undamaged " (spec.opens.to_string()) "; check that "
                "the archive is intact and in this reader's format. It says: "
                (why.to_string().replace(&format!("{}/", folder.path().escaped()), ""))
            })
        })
    }
}

fn write_requests(requests: &[audit::Request], out: &mut dyn Write) -> io::Result<()> {
    let mut writer = LinesWriter::new(out, audit::Request::KIND)?;
    requests.iter().try_for_each(|request| writer.push(request))?;
    writer.finish().map(drop)
}
