//! What one pass over the rows gathers for a report.

use std::collections::{BTreeMap, HashMap, HashSet};

use scathe_engine::report::doubt;
use scathe_engine::report::words::counted;
use scathe_evidence::mutate::{
    Answer, Case, Lane, Lanes, Observation, Outcome, Record, Status, Summary, Survey, UnusableKind,
};
use scathe_evidence::{Doubt, EvidenceError, Folder, Note};
use scathe_text::{Message, message};
use serde::{Serialize, Serializer};

use super::Excerpt;
use crate::gaps::{Gap, Gaps};

/// Objects that are keyed by data have no end of paths. Later ones share the path `$..*`.
const MAX_GROUPS: usize = 5_000;

/// The summary, and the detail behind it.
#[derive(Serialize)]
pub(crate) struct Digest {
    #[serde(flatten)]
    pub summary: Summary,
    /// Cases that want a look, by outcome, operator and path.
    pub survivors: Vec<Group>,
    /// By path, what the validator put in place of a value that was missing.
    pub defaults: BTreeMap<String, String>,
    /// The first answer that seemed an acceptance, and was set aside for its words.
    #[serde(skip)]
    pub unclear: Option<String>,
    pub failed_baselines: Vec<FailedBaseline>,
    pub missing_attempts: Vec<String>,
    /// The schema's constraints that no case of an accepted response broke alone.
    pub untested_constraints: Vec<String>,
    /// What stands in the way of a PASS, whether or not a fault survived.
    pub gaps: Vec<Gap>,
    /// Where the output seems to be, if the records look like envelopes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub envelope: Option<String>,
    /// Whether some untouched responses have text around their JSON.
    #[serde(skip)]
    pub has_wrapped_json: bool,
    /// Whether the plan was made from a schema.
    #[serde(skip)]
    pub has_schema: bool,
    /// Whether any response was put to the validator.
    #[serde(skip)]
    pub was_asked: bool,
    /// Whether a fault was rejected for a named reason other than its target.
    #[serde(skip)]
    pub has_other_reasons: bool,
    pub fields_left_out: u64,
    /// Cases in which a warm worker's answer differed from a fresh one's.
    pub depends_on_state: u64,
    #[serde(skip)]
    doubts: BTreeMap<Doubt, u64>,
    pub by_model: Table,
    pub by_family: Table,
    pub by_group: Table,
}

/// The cases with one outcome, lane, operator and path.
#[derive(Serialize)]
pub(crate) struct Group {
    pub outcome: Outcome,
    pub lane: Lane,
    pub operator: String,
    pub path: String,
    pub count: u64,
    /// The first such case.
    pub example: String,
    pub diff: Excerpt,
    /// Where the value that came out differs from that of the untouched response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<Excerpt>,
    pub expected: Option<String>,
    pub answer: String,
}

#[derive(Serialize)]
pub(crate) struct FailedBaseline {
    pub id: String,
    pub status: &'static str,
    pub reason: String,
}

/// Counts by model, operator or group. There may be a row for every record, so each is a short list, which takes
/// a tenth of the memory of a map.
#[derive(Default)]
pub(crate) struct Table(BTreeMap<String, Vec<(Lane, Outcome, u64)>>);

impl Table {
    fn add(&mut self, name: &str, lane: Lane, outcome: Outcome) {
        let counts = match self.0.get_mut(name) {
            Some(counts) => counts,
            None => self.0.entry(name.into()).or_default(),
        };
        match counts.iter_mut().find(|count| (count.0, count.1) == (lane, outcome)) {
            Some(count) => count.2 += 1,
            None => counts.push((lane, outcome, 1)),
        }
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = (&str, Lanes)> {
        self.0.iter().map(|(name, counts)| {
            let mut lanes = Lanes::new();
            for &(lane, outcome, count) in counts {
                lanes.entry(lane).or_default().insert(outcome, count);
            }
            (name.as_str(), lanes)
        })
    }
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.rows())
    }
}

impl Digest {
    /// A sentence or two for each reason that answers were set aside.
    pub fn doubts(&self) -> impl Iterator<Item = Message> {
        let words = |(&doubt, &count)| {
            message! { "In " (counted(count, "case")) " " (doubt::explain(doubt, "validator")) }
        };
        self.doubts.iter().map(words)
    }

    /// Reads a finished folder.
    pub fn read(folder: &Folder) -> Result<Self, EvidenceError> {
        let mut summary: Summary = folder.summary()?;
        // Versions 1 and 2 stored PASS or UNKNOWN beside findings that only `--fail-on` made.
        if summary.findings > 0 && summary.baselines.accepted > 0 {
            summary.verdict = scathe_evidence::Verdict::Fail;
        }
        let survey = Survey::of(folder)?;
        let mut digest = Self {
            summary,
            survivors: Vec::new(),
            defaults: BTreeMap::new(),
            unclear: None,
            failed_baselines: Vec::new(),
            missing_attempts: Vec::new(),
            untested_constraints: Vec::new(),
            gaps: Vec::new(),
            envelope: survey.envelope.clone(),
            has_wrapped_json: !survey.precedents.is_empty(),
            has_schema: !survey.constraints.is_empty(),
            was_asked: false,
            has_other_reasons: false,
            fields_left_out: 0,
            depends_on_state: 0,
            doubts: BTreeMap::new(),
            by_model: Table::default(),
            by_family: Table::default(),
            by_group: Table::default(),
        };

        let mut groups = HashMap::new();
        let mut gaps = Gaps::new(&folder.spec()?);
        let mut coverage = survey.coverage(folder)?;
        let mut tested = HashSet::new();
        super::for_each_record(folder, |record, rows| {
            gaps.add(record, rows);
            let constraints = coverage.as_mut().and_then(Iterator::next).transpose()?;
            if rows.first().is_some_and(|row| row.judged.baseline.status == Status::Accepted) {
                tested.extend(constraints.into_iter().flatten());
            }
            digest.add_baseline(record, rows);
            for (case, row) in record.cases.iter().zip(rows) {
                digest.depends_on_state += u64::from(row.notes.contains(&Note::DependsOnState));
                if let Some(doubt) = row.judged.answer.as_ref().unwrap_or(&row.judged.baseline).doubt {
                    *digest.doubts.entry(doubt).or_default() += 1;
                }
                digest.add_case(record, case, row, &mut groups);
            }
            Ok::<_, EvidenceError>(())
        })?;

        digest.survivors.sort_by(|one, other| one.operator.cmp(&other.operator));
        digest.survivors.sort_by_key(|group| rank(group.outcome));
        let untested =
            survey.constraints.into_iter().enumerate().filter(|(index, _)| !tested.contains(index));
        digest.untested_constraints = untested.map(|(_, name)| name).collect();
        digest.gaps = gaps.finish();
        Ok(digest)
    }

    fn add_baseline(&mut self, record: &Record, rows: &[Observation]) {
        self.fields_left_out = self.fields_left_out.saturating_add(record.fields_left_out);
        self.was_asked |= !rows.is_empty();
        let failed =
            rows.iter().map(|row| &row.judged.baseline).find(|answer| answer.status != Status::Accepted);
        let (status, reason) = match (&record.unusable, failed) {
            (Some(unusable), _) if unusable.kind == UnusableKind::Missing => {
                return self.missing_attempts.push(record.id.clone());
            }
            (Some(unusable), _) => (unusable.kind.name(), unusable.reason.clone()),
            (None, Some(answer)) => (answer.status.name(), reasons(answer)),
            (None, None) => return,
        };
        self.failed_baselines.push(FailedBaseline { id: record.id.clone(), status, reason });
    }

    fn add_case(
        &mut self,
        record: &Record,
        case: &Case,
        row: &Observation,
        groups: &mut HashMap<GroupKey, usize>,
    ) {
        let lane = row.lane(case);
        let outcome = row.judged.outcome;
        self.by_family.add(&case.operator, lane, outcome);
        for (table, name) in [(&mut self.by_model, &record.model), (&mut self.by_group, &record.group)] {
            if let Some(name) = name {
                table.add(name, lane, outcome);
            }
        }

        let Some(answer) = &row.judged.answer else { return };
        if let Some(default) = &row.judged.default
            && self.defaults.len() < MAX_GROUPS
        {
            self.defaults.entry(case.path.clone()).or_insert_with(|| default.clone());
        }
        if answer.unclear && self.unclear.is_none() {
            self.unclear = Some(answer.message.clone());
        }
        self.has_other_reasons |= outcome == Outcome::UnattributedRejection && !answer.is_unexplained();
        if rank(outcome).is_none() || (outcome == Outcome::UnattributedRejection && is_plain_catch(answer)) {
            return;
        }
        // A parser treats a duplicate key alike wherever it stands, so those are one group.
        let mut key = (outcome, lane, case.operator.clone(), case.path.clone());
        if case.operator == "duplicate_key" || (groups.len() >= MAX_GROUPS && !groups.contains_key(&key)) {
            key.3 = "$..*".into();
        }
        let index = *groups.entry(key).or_insert_with_key(|(_, _, operator, path)| {
            self.survivors.push(Group {
                outcome,
                lane,
                operator: operator.clone(),
                path: path.clone(),
                count: 0,
                example: row.id.clone(),
                diff: Excerpt::of(&record.text, &record.variant(case).unwrap_or_default()),
                values: row.judged.values.clone().map(|[before, after]| Excerpt { before, after }),
                expected: row.target(case).map(ToString::to_string),
                answer: reasons(answer),
            });
            self.survivors.len() - 1
        });
        self.survivors[index].count += 1;
    }
}

type GroupKey = (Outcome, Lane, String, String);

/// The outcomes that want a look, the most urgent first, each with its heading.
pub(crate) const SECTIONS: [(Outcome, &str); 7] = [
    (Outcome::Survived, "Survivors: faults that the validator accepted"),
    (Outcome::Regressed, "Regressed: harmless changes that the validator refused"),
    (Outcome::Crash, "Crashes: the validator died of a bug, or hung"),
    (Outcome::Error, "Errors: the validator failed, which is no catch"),
    (Outcome::Undetermined, "Undetermined: the validator could not decide"),
    (Outcome::UnattributedRejection, "Rejected, but not for the expected reason"),
    (Outcome::Accepted, "Accepted challenges: changes that no check is known to cover"),
];

fn rank(outcome: Outcome) -> Option<usize> {
    SECTIONS.iter().position(|section| section.0 == outcome)
}

/// Whether a rejection is all that its validator can give: an exit code, or a library's own error.
pub(crate) fn is_plain_catch(answer: &Answer) -> bool {
    answer.is_unexplained() || (answer.inferred && answer.status != Status::Error)
}

/// What an answer gives as its reasons, on one line.
pub(crate) fn reasons(answer: &Answer) -> String {
    let mut facts = Vec::new();
    if answer.stated.is_none() || answer.status == Status::Error {
        facts.extend(answer.ending.map(|ending| ending.to_string()));
    }
    facts.extend(answer.notes.iter().map(|note| note.name().into()));
    facts.extend(answer.violations.iter().cloned());
    let parts = [facts.join(", "), answer.message.clone()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
