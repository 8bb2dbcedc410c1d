//! Puts one file to the validator, whether that is a program or a server.

use scathe_damage::{FileSource, Source};
use scathe_engine::limits::{Needs, first_limits};
use scathe_engine::patterns::Patterns;
use scathe_engine::returned::Convention;
use scathe_engine::{Evaluation, Locate, Result, rules};
use scathe_evidence::check::{Answer, Facts, Reply, Sign, Spec, Upload, Validator};
use scathe_evidence::{At, Confirm, Folder, Limits, Tuning};
use scathe_process::ProcessExecutor;
use scathe_process::{
    Bounds, Conditions, Executor, Obstacle, ProcessError, Program, Refresh, Subject, scratch_parent,
};
use scathe_text::Part;

use crate::http::{Offer, Secrets};
use crate::outcome::{reply, reply_in_doubt};
use crate::replies::Replies;
use crate::said::{Content, LONGEST_MESSAGE, Said};
use crate::server::{self, Server};
use crate::{plainly_bad, program, rename};

/// A frozen check, opened: all that running a case needs and no case changes.
pub struct Check<'a> {
    pub folder: &'a Folder,
    pub spec: Spec,
    program: Option<Program>,
    secrets: &'a Secrets,
    evaluation: &'a Evaluation<'a>,
    pub replies: Replies<'a>,
}

impl<'a> Check<'a> {
    /// Reads the plan, and tells what is about to run or be contacted, since the plan may be a stranger's.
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
            None => {
                evaluation.tell(Part::Announcement(format!("validator: {}", spec.validator.command_line())))
            }
        }
        let replies = Replies::new(folder, &spec, evaluation);
        Ok(Self { folder, program, spec, secrets, evaluation, replies })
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

    /// Starts a runner, with limits that follow from what the controls took. `None` starts one for the controls.
    pub fn runner(&self, needs: Option<&Needs>) -> Result<Runner<'_>> {
        let stop = self.evaluation.stop.clone();
        let connection = match (&self.spec.validator, &self.program) {
            (Validator::Endpoint(endpoint), _) => Connection::Server(
                Server::new(endpoint, self.spec.flow.as_ref(), self.secrets, stop)?,
                server::Reading::compile(endpoint, &self.spec.redirects)?,
            ),
            (Validator::Program { tuning, reading, .. }, Some(program)) => {
                let bounds = Bounds { limits: self.limits(tuning, needs), confine: tuning.confine };
                Connection::Process(
                    Box::new(ProcessExecutor::start(program, bounds, Conditions::CURRENT, stop)?),
                    Patterns::compile(reading)?,
                )
            }
            (Validator::Program { .. }, None) => {
                return Err(self.folder.invalid("plan.json", "names no program").into());
            }
        };
        Ok(Runner {
            check: self,
            connection,
            renames: false,
            convention: self.is_function().then(|| Convention::unlearnt(true)),
            latest: Content::default(),
            needs: Needs::default(),
            usual: needs.map(|needs| needs.obstacles.clone()).unwrap_or_default(),
        })
    }

    fn limits(&self, tuning: &Tuning, needs: Option<&Needs>) -> Limits {
        let largest = self.folder.plan().inputs.values().map(|file| file.bytes).max().unwrap_or(0);
        let limits = first_limits(tuning, largest);
        let Some(needs) = needs else { return limits };
        // A case may be far larger than any control: a second more for each MiB.
        let allowance = if tuning.timeout_ms.is_some() { 0 } else { largest >> 10 };
        let derived = needs.limits(tuning);
        Limits { timeout_ms: derived.timeout_ms + allowance, memory: derived.memory, ..limits }
    }

    /// Whether the validator answers by what it returns or raises.
    fn is_function(&self) -> bool {
        self.program.as_ref().is_some_and(|program| program.capabilities().returns_values)
    }
}

#[expect(clippy::large_enum_variant, reason = "there is one a thread")]
enum Connection {
    Process(Box<ProcessExecutor>, Patterns),
    Server(Server, server::Reading),
}

/// One thread's connection to the validator.
pub struct Runner<'a> {
    check: &'a Check<'a>,
    connection: Connection,
    /// Whether every file gets a fresh name, because the server refuses names that it has without saying so.
    pub renames: bool,
    /// How the validator says no, if it is a function.
    pub convention: Option<Convention>,
    /// What the latest answer held beside its status.
    pub latest: Content,
    /// The most that a program's runs have taken so far.
    pub needs: Needs,
    /// The obstacles that the controls got past.
    usual: Vec<Obstacle>,
}

impl Runner<'_> {
    pub fn refresh(&mut self, runs: Refresh) {
        if let Connection::Process(executor, _) = &mut self.connection {
            executor.refresh(runs);
        }
    }

    /// Asks about a file. A conflict may be with an earlier upload of the same name, so then another name is tried.
    pub fn ask(&mut self, file: &Upload) -> Result<Answer> {
        let answer = self.ask_as(file, self.renames)?;
        if answer.sign == Some(Sign::Conflict) && !self.renames {
            self.ask_as(file, true)
        } else {
            Ok(answer)
        }
    }

    /// Asks about a file that is meant as a duplicate. It keeps its name, and a conflict counts as a refusal.
    pub fn ask_duplicate(&mut self, file: &Upload) -> Result<Answer> {
        let answer = self.ask_as(file, false)?;
        let is_conflict = answer.sign == Some(Sign::Conflict);
        Ok(if is_conflict { Answer { sign: None, reply: Reply::Refused, ..answer } } else { answer })
    }

    /// Asks about a control. If it is refused under its own name and accepted under another, all later files get
    /// fresh names.
    pub fn ask_control(&mut self, file: &Upload) -> Result<Answer> {
        let answer = self.ask(file)?;
        // 413 is about the size, and 415 about the type.
        let may_be_the_name = answer.reply == Reply::Refused
            && matches!(answer.facts, Facts::Status(status) if status != 413 && status != 415);
        if self.renames || !may_be_the_name {
            return Ok(answer);
        }
        let renamed = self.ask_as(file, true)?;
        self.renames = renamed.reply == Reply::Accepted;
        Ok(if self.renames { renamed } else { answer })
    }

    fn ask_as(&mut self, file: &Upload, renames: bool) -> Result<Answer> {
        let Check { folder, spec, .. } = self.check;
        let content: Box<dyn Source> = if *file == plainly_bad::file() {
            Box::new(plainly_bad::content())
        } else {
            Box::new(FileSource::new(folder.input(&file.input)?).at(folder.path())?)
        };
        let content = &*content;
        let sent_as = renames.then(|| rename::fresh(&file.name));
        let name = sent_as.as_ref().unwrap_or(&file.name);

        let mut doubt = None;
        let mut blocked_write = None;
        let mut obstacles = Vec::new();
        let Said { facts, matches_refusal, matched, sign, text, notes, stored, content: held } =
            match &mut self.connection {
                Connection::Process(executor, refusals) => {
                    let execution = executor.execute(&Subject::single(name.as_ref(), content))?;
                    doubt = execution.doubt(&self.usual);
                    blocked_write = rules::blocked_write(&execution, &self.usual);
                    self.needs.note(&execution.answer, 0);
                    let said = program::said(&execution, name, refusals, self.convention.as_ref());
                    obstacles = execution.obstacles;
                    said.or_else(|error| Err(ProcessError::in_scratch(&scratch_parent()?)(error)))?
                }
                Connection::Server(server, reading) => {
                    server.ask(Offer { name, mime: &file.mime, content, delivery: file.delivery }, reading)?
                }
            };

        self.latest = held;
        let reply = reply(&spec.validator, facts, sign);
        let refused_in_words = matches_refusal && reply == Reply::Accepted;
        let own_reply = if refused_in_words { Reply::Refused } else { reply };
        let reply = reply_in_doubt(own_reply, doubt);
        if reply == Reply::Accepted {
            if obstacles.len() > self.needs.obstacles.len() {
                self.needs.obstacles = obstacles;
            }
            doubt = None;
        }

        let text = match blocked_write {
            Some(words) if reply == Reply::NoAnswer => format!("{words}\n{text}"),
            _ => text,
        };
        let message = text.trim().chars().take(LONGEST_MESSAGE).collect();
        Ok(Answer { facts, refused_in_words, matched, message, notes, doubt, sign, sent_as, stored, reply })
    }
}
