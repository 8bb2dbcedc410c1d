//! Puts one file to the validator, whether that is a program or a server.

use std::time::{Duration, Instant};

use regex::RegexSet;
use scathe_damage::FileSource;
use scathe_evidence::v2::check::{Answer, Facts, Reply, Spec, Upload, Validator};
use scathe_evidence::{At, Confirm, Folder, Limits, Note};
use scathe_judge::{
    Bounds, Executable, Executor, HttpExecutor, JudgeError, LocalExecutor, Obstacle, Program, Refresh,
    Secrets, Subject, scratch_parent,
};

use super::outcome::{reply, reply_in_doubt};
use crate::audit::patterns::Patterns;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
use crate::job::Locate;
use crate::limits::{Needs, first_limits};
use crate::rules::{self, Rules};

/// How much of what the validator says is kept, in characters.
const LONGEST_MESSAGE: usize = 400;
/// A server that asks for patience gets it, up to this long and this often for one file.
const LONGEST_WAIT: Duration = Duration::from_secs(10);
const MOST_WAITS: usize = 2;

/// The patterns by which a validator's words turn success into refusal.
pub struct Words {
    streams: Patterns,
    body: RegexSet,
}

impl Words {
    pub fn compile(validator: &Validator) -> Result<Self> {
        let (reading, body) = match validator {
            Validator::Program { reading, .. } => (reading.clone(), &[][..]),
            Validator::Endpoint(endpoint) => (Default::default(), &endpoint.refuse_if_body[..]),
        };
        let invalid = |error| {
            CampaignError::Usage(format!(
                "--refuse-if-body needs a regular expression; escape or mend this:\n{error}"
            ))
        };
        Ok(Self { streams: Patterns::compile(&reading)?, body: RegexSet::new(body).map_err(invalid)? })
    }
}

/// A frozen check, opened: all that running a case needs and no case changes.
pub struct Check<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    program: Option<Program>,
    words: Words,
    secrets: &'a Secrets,
    evaluation: &'a Evaluation<'a>,
}

impl<'a> Check<'a> {
    /// Also tells what is about to run or be contacted, since the plan may be a stranger's.
    pub fn open(
        folder: &'a Folder,
        locate: Locate,
        secrets: &'a Secrets,
        evaluation: &'a Evaluation,
    ) -> Result<Self> {
        let spec: Spec = folder.spec()?;
        let program = match &spec.validator {
            Validator::Program { reader, .. } => Some(locate(reader, &folder.origin()?, folder.path())?),
            Validator::Endpoint(_) => None,
        };
        match &program {
            Some(program) => evaluation.announce("validator", program),
            None => (evaluation.tell)(&format!("validator: {}", spec.validator.command_line())),
        }
        Ok(Self { folder, program, words: Words::compile(&spec.validator)?, spec, secrets, evaluation })
    }

    /// Which answers to confirm, if the validator is a warm worker.
    pub fn confirms(&self) -> Option<Confirm> {
        match (&self.spec.validator, &self.program) {
            (Validator::Program { tuning, .. }, Some(program)) if program.capabilities().keeps_state => {
                Some(tuning.confirm)
            }
            _ => None,
        }
    }

    /// `needs` is what the controls took. Without it, the limits are those for controls.
    pub fn runner(&self, needs: Option<&Needs>) -> Result<Runner<'_>> {
        let stop = self.evaluation.stop.clone();
        let party = match (&self.spec.validator, &self.program) {
            (Validator::Endpoint(endpoint), _) => {
                Party::Server(HttpExecutor::new(endpoint, self.secrets, stop)?)
            }
            (Validator::Program { tuning, .. }, Some(program)) => {
                let largest = self.folder.plan().inputs.values().map(|file| file.bytes).max().unwrap_or(0);
                let mut limits = first_limits(tuning, largest);
                if let Some(needs) = needs {
                    // A case may be far larger than any control: a second more for each MiB.
                    let allowance = if tuning.timeout_ms.is_some() { 0 } else { largest >> 10 };
                    let derived = needs.limits(tuning);
                    limits = Limits {
                        timeout_ms: derived.timeout_ms + allowance,
                        memory: derived.memory,
                        ..limits
                    };
                }
                Party::Process(program.start(
                    Bounds { limits, confine: tuning.confine },
                    Rules::of(self.folder).conditions(),
                    stop,
                )?)
            }
            (Validator::Program { .. }, None) => {
                return Err(self.folder.invalid("plan.json", "names no program").into());
            }
        };
        Ok(Runner {
            check: self,
            party,
            needs: Needs::default(),
            usual: needs.map(|needs| needs.obstacles.clone()).unwrap_or_default(),
        })
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one a thread")]
enum Party<'a> {
    Process(Box<dyn LocalExecutor + 'a>),
    Server(HttpExecutor),
}

/// One thread's way to the validator.
pub struct Runner<'a> {
    check: &'a Check<'a>,
    party: Party<'a>,
    /// The most that a program's runs have taken so far.
    pub needs: Needs,
    /// The obstacles that the controls got past.
    usual: Vec<Obstacle>,
}

impl Runner<'_> {
    pub fn refresh(&mut self, runs: Refresh) {
        match &mut self.party {
            Party::Process(executor) => executor.refresh(runs),
            Party::Server(executor) => executor.refresh(runs),
        }
    }

    pub fn ask(&mut self, file: &Upload) -> Result<Answer> {
        let Check { folder, spec, words, evaluation, .. } = self.check;
        let content = FileSource::new(folder.input(&file.input)?).at(folder.path())?;
        let subject = Subject::single(file.name.as_ref(), &content);
        let mut doubt = None;
        let mut blocked_write = None;
        let mut obstacles = Vec::new();
        let Said { facts, objects, text: said, notes } = match &mut self.party {
            Party::Process(executor) => {
                let execution = executor.execute(&subject)?;
                doubt = Rules::of(folder).doubt(&execution, &self.usual);
                blocked_write = rules::blocked_write(&execution, &self.usual);
                obstacles = execution.obstacles;
                self.needs.note(&execution.answer, 0);
                let said = Said::by_program(execution.answer, words);
                said.or_else(|error| Err(JudgeError::in_scratch(&scratch_parent()?)(error)))?
            }
            Party::Server(executor) => {
                executor.mime.clone_from(&file.mime);
                Said::by_server(executor, &subject, words, evaluation)?
            }
        };
        let reply = reply(&spec.validator, facts);
        let refused_in_words = objects && reply == Reply::Accepted;
        let own_reply = if refused_in_words { Reply::Refused } else { reply };
        let reply = reply_in_doubt(own_reply, doubt);
        if reply == Reply::Accepted {
            if obstacles.len() > self.needs.obstacles.len() {
                self.needs.obstacles = obstacles;
            }
            doubt = None;
        }
        let said = match blocked_write.filter(|_| reply == Reply::NoAnswer) {
            Some(words) => format!("{words}\n{said}"),
            None => said,
        };
        let message = said.trim().chars().take(LONGEST_MESSAGE).collect();
        Ok(Answer { facts, refused_in_words, message, notes, doubt, reply })
    }
}

/// What a validator did with a file, before that is judged.
struct Said {
    facts: Facts,
    /// Whether its words match a pattern of refusal.
    objects: bool,
    text: String,
    notes: Vec<Note>,
}

impl Said {
    fn by_program(answer: scathe_judge::Answer, words: &Words) -> std::io::Result<Self> {
        let objects = words.streams.refusal(&answer)?.is_some();
        let text = program_message(&answer, objects)?;
        Ok(Self { facts: Facts::Process(answer.ending), objects, text, notes: answer.notes })
    }

    fn by_server(
        server: &mut HttpExecutor,
        subject: &Subject,
        words: &Words,
        evaluation: &Evaluation,
    ) -> Result<Self> {
        let mut response = server.execute(subject)?;
        for _ in 0..MOST_WAITS {
            let wait = response
                .retry_after
                .filter(|&wait| response.facts == Facts::Status(429) && wait <= LONGEST_WAIT);
            let Some(wait) = wait else { break };
            pause(wait, evaluation)?;
            response = server.execute(subject)?;
        }
        let objects = words.body.is_match(&response.text);
        Ok(Self { facts: response.facts, objects, text: server.redact(&response.text), notes: Vec::new() })
    }
}

/// The end of stderr, where a traceback has its point. If that is empty, the start of a complaint on stdout.
fn program_message(answer: &scathe_judge::Answer, objects: bool) -> std::io::Result<String> {
    let most = LONGEST_MESSAGE as u64;
    let bytes = match answer.stderr.len {
        0 if objects || answer.ending.exit != Some(0) => answer.stdout.read(0, most)?,
        len => answer.stderr.read(len.saturating_sub(most), most)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let is_traceback = answer.notes.contains(&Note::Traceback);
    Ok(text.trim_end().lines().last().filter(|_| is_traceback).unwrap_or(&text).to_owned())
}

fn pause(time: Duration, evaluation: &Evaluation) -> Result<()> {
    let start = Instant::now();
    while start.elapsed() < time {
        evaluation.go_on()?;
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
