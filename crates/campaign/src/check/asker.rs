//! Puts one file to the validator, whether that is a program or a server.

use std::path::Path;
use std::time::{Duration, Instant};

use regex::RegexSet;
use scathe_evidence::v2::audit::Confirm;
use scathe_evidence::v2::check::{Answer, Facts, Reply, Spec, Upload, Validator};
use scathe_evidence::{Folder, Limits, Origin, Reader};
use scathe_judge::{Bounds, Content, HttpJudge, Judge, JudgeError, Obstacle, ProcessJudge, Program, Secrets};

use super::outcome::{reply, reply_in_doubt};
use crate::audit::patterns::Patterns;
use crate::error::{CampaignError, Result};
use crate::evaluate::Evaluation;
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

type Locate = fn(&Reader, &Origin, &Path) -> std::result::Result<Program, JudgeError>;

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
        let tell = evaluation.tell;
        let stdin = if program.as_ref().is_some_and(Program::reads_stdin) {
            "  (the file arrives on stdin)"
        } else {
            ""
        };
        tell(&format!(
            "validator: {}{stdin}",
            program.as_ref().map_or_else(|| spec.validator.command_line(), Program::command_line)
        ));
        for change in program.iter().flat_map(Program::changes) {
            tell(&format!("note: since the plan was frozen, {change}"));
        }
        Ok(Self { folder, program, words: Words::compile(&spec.validator)?, spec, secrets, evaluation })
    }

    /// Which answers to confirm, if the validator is a warm worker.
    pub fn confirms(&self) -> Option<Confirm> {
        match (&self.spec.validator, &self.program) {
            (Validator::Program { tuning, .. }, Some(program)) if program.is_warm() => Some(tuning.confirm),
            _ => None,
        }
    }

    /// `needs` is what the controls took. Without it, the limits are those for controls.
    pub fn asker(&self, needs: Option<&Needs>) -> Result<Asker<'_>> {
        let stop = self.evaluation.stop.clone();
        let party = match (&self.spec.validator, &self.program) {
            (Validator::Endpoint(endpoint), _) => {
                Party::Server(HttpJudge::new(endpoint, self.secrets, stop)?)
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
                Party::Process(ProcessJudge::start_under(
                    Rules::of(self.folder).conditions(),
                    program,
                    Bounds { limits, confine: tuning.confine },
                    stop,
                )?)
            }
            (Validator::Program { .. }, None) => {
                return Err(self.folder.invalid("plan.json", "names no program").into());
            }
        };
        Ok(Asker {
            check: self,
            party,
            needs: Needs::default(),
            usual: needs.map(|needs| needs.obstacles.clone()).unwrap_or_default(),
        })
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one a thread")]
enum Party {
    Process(ProcessJudge),
    Server(HttpJudge),
}

/// One thread's way to the validator.
pub struct Asker<'a> {
    check: &'a Check<'a>,
    party: Party,
    /// The most that a program's runs have taken so far.
    pub needs: Needs,
    /// The obstacles that the controls got past.
    usual: Vec<Obstacle>,
}

impl Asker<'_> {
    /// Has a warm worker start anew, so that it inherits no state.
    pub fn refresh(&mut self) {
        if let Party::Process(judge) = &mut self.party {
            judge.refresh();
        }
    }

    /// Has every run start a new worker.
    pub fn always_refresh(&mut self) {
        if let Party::Process(judge) = &mut self.party {
            judge.always_refresh();
        }
    }

    pub fn ask(&mut self, file: &Upload) -> Result<Answer> {
        let Check { folder, spec, words, evaluation, .. } = self.check;
        // Opening it through the folder refuses links, and names that lead elsewhere.
        folder.input(&file.input)?;
        let path = folder.path().join("inputs").join(&file.input);
        let (name, content) = (file.name.as_ref(), Content::File(&path));
        let mut doubt = None;
        let mut blocked_write = None;
        let mut obstacles = Vec::new();
        let (facts, objects, said, notes) = match &mut self.party {
            Party::Process(judge) => {
                let execution = judge.execute(name, content)?;
                doubt = Rules::of(folder).doubt(&execution, &self.usual);
                blocked_write = rules::blocked_write(&execution, &self.usual);
                obstacles = execution.obstacles;
                let answer = execution.answer;
                self.needs.note(&answer, 0);
                let in_scratch = JudgeError::in_scratch(judge.scratch().root());
                let objects = words.streams.refusal(&answer).map_err(&in_scratch)?.is_some();
                let said = program_message(&answer, objects).map_err(&in_scratch)?;
                (Facts::Process(answer.ending), objects, said, answer.notes)
            }
            Party::Server(judge) => {
                judge.mime.clone_from(&file.mime);
                let mut response = judge.run(name, content)?;
                for _ in 0..MOST_WAITS {
                    let wait = response
                        .retry_after
                        .filter(|&wait| response.facts == Facts::Status(429) && wait <= LONGEST_WAIT);
                    let Some(wait) = wait else { break };
                    pause(wait, evaluation)?;
                    response = judge.run(name, content)?;
                }
                (
                    response.facts,
                    words.body.is_match(&response.text),
                    judge.redact(&response.text),
                    Vec::new(),
                )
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

/// The end of stderr, where a traceback has its point. If that is empty, the start of a complaint on stdout.
fn program_message(answer: &scathe_judge::Answer, objects: bool) -> std::io::Result<String> {
    let most = LONGEST_MESSAGE as u64;
    let bytes = match answer.stderr.len {
        0 if objects || answer.ending.exit != Some(0) => answer.stdout.read(0, most)?,
        len => answer.stderr.read(len.saturating_sub(most), most)?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let is_traceback = answer.notes.contains(&scathe_evidence::Note::Traceback);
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
