//! What running an evidence folder again would do. The folder may come from anyone.

use scathe_evidence::v2::check::Validator;
use scathe_evidence::{Folder, Reader, Result, audit, check, mutate};
use scathe_report::inert;

#[derive(Default)]
pub struct Conduct {
    /// The programs that it starts, or the address that it uploads to, as inert text.
    pub programs: Vec<String>,
    /// Whether it was planned without `--no-confine`.
    pub confined: bool,
}

pub fn conduct(folder: &Folder) -> Result<Conduct> {
    let running = |readers: &[Option<Reader>], tuning: audit::Tuning| Conduct {
        programs: readers.iter().flatten().map(|reader| inert::line(reader.command_line())).collect(),
        confined: tuning.confine,
    };
    Ok(match folder.plan().job.as_str() {
        audit::JOB => {
            let audit::Spec { reader, decoder, tuning, .. } = folder.spec()?;
            running(&[Some(reader), decoder], tuning)
        }
        mutate::JOB => {
            let mutate::Spec { reader, tuning, .. } = folder.spec()?;
            running(&[reader], tuning)
        }
        check::JOB => match folder.spec::<check::Spec>()?.validator {
            Validator::Program { reader, tuning, .. } => running(&[Some(reader)], tuning),
            Validator::Endpoint(endpoint) => {
                Conduct { programs: vec![inert::line(endpoint.url)], confined: true }
            }
        },
        other => {
            return Err(folder.invalid("plan.json", format!("has the unknown job `{other}`; upgrade scathe")));
        }
    })
}
