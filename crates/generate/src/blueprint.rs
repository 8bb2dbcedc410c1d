//! What a target's files are made of, checked against the registries of formats and damages.

use std::sync::Arc;

use scathe_damage::Spec;

use crate::formats::{self, Format, Settings};
use crate::source::Source;
use crate::{Problem, Size, Target, name};

const MOST_MEMBERS: u64 = 100_000;
const LONGEST_CHAIN: usize = 32;

/// Everything about a file but its name, size and seed.
#[derive(Clone, Debug)]
pub(crate) struct Blueprint {
    pub format: &'static Format,
    pub settings: Settings,
    pub label: bool,
    pub chain: Vec<Spec>,
    /// Steps aimed at one member, by its number from 1.
    pub member_chain: Vec<(u64, Spec)>,
    pub members: Arc<[Members]>,
    /// The user's own file, which takes the generator's place.
    pub source: Option<Source>,
}

/// Members of one kind.
#[derive(Debug)]
pub(crate) struct Members {
    pub blueprint: Blueprint,
    pub count: u64,
    pub name: String,
    /// `None` for the smallest, which for an archive follows from its own members.
    pub size: Option<u64>,
}

impl Blueprint {
    /// A whole file with the format's own settings.
    pub fn plain(format: &'static Format, label: bool) -> Self {
        Self {
            format,
            settings: Settings::default(),
            label,
            chain: Vec::new(),
            member_chain: Vec::new(),
            members: Arc::new([]),
            source: None,
        }
    }

    /// Checks a target that is made from the user's own file.
    pub fn of_source(source: Source, target: &Target, key: &str, problems: &mut Vec<Problem>) -> Self {
        let (chain, member_chain) = chains(target, None, key, problems);
        if !member_chain.is_empty() {
            problems.push(Problem::at(
                format!("{key}.damage"),
                "a source is damaged as a whole; remove `member`",
            ));
        } else if !target.properties.is_empty() {
            let why = "a source is taken as it is, so settings have no say; remove them";
            problems.push(Problem::at(format!("{key}.properties"), why));
        }
        let plain = Self::plain(source.format(), false);
        Self { chain, source: Some(source), ..plain }
    }

    pub fn extension(&self) -> &str {
        self.source.as_ref().map_or(self.format.extension_for(&self.settings), |source| &source.extension)
    }

    /// Returns a copy with the padding before the content, if the format has that choice and the user has not made it.
    pub fn with_padding_first(&self) -> Option<Self> {
        const SETTING: &str = "padding_first";
        let mut moved = self.clone();
        self.format.set(&mut moved.settings, SETTING, "true").ok()?;
        self.settings.get(SETTING).is_none().then_some(moved)
    }

    /// Checks the target at `key`, leaving out what is wrong. `None` if not even its format is known.
    pub fn check(target: &Target, key: &str, label: bool, problems: &mut Vec<Problem>) -> Option<Self> {
        let label = target.label.unwrap_or(label);
        let format = match target.format.trim() {
            "" => Err("no format is given; `scathe formats` lists them".to_owned()),
            name => formats::find(name).map_err(|error| error.to_string()),
        };
        let format = format.map_err(|why| problems.push(Problem::at(format!("{key}.format"), why))).ok();
        let (chain, member_chain) = chains(target, format, key, problems);
        let members = members(target, format, key, label, problems);
        let format = format?;
        let mut settings = Settings::default();
        for (setting, value) in &target.properties {
            if let Err(error) = format.set(&mut settings, setting, value) {
                problems.push(Problem::at(format!("{key}.properties.{setting}"), error.to_string()));
            }
        }
        let blueprint =
            Self { format, settings, label, chain, member_chain, members: members.into(), source: None };
        if blueprint.member_count() > MOST_MEMBERS {
            let why = format!("an archive may hold at most {MOST_MEMBERS} members, nested ones included");
            problems.push(Problem::at(format!("{key}.contains"), why));
            return None;
        }
        Some(blueprint)
    }

    /// Whether the file or any of its members is damaged.
    pub fn is_damaged(&self) -> bool {
        !self.chain.is_empty()
            || !self.member_chain.is_empty()
            || self.members.iter().any(|members| members.blueprint.is_damaged())
    }

    fn member_count(&self) -> u64 {
        let counts =
            self.members.iter().map(|kind| kind.count.saturating_mul(1 + kind.blueprint.member_count()));
        counts.fold(0, u64::saturating_add)
    }
}

/// Returns the steps that damage the file itself, and those that are aimed at a member.
fn chains(
    target: &Target,
    format: Option<&Format>,
    key: &str,
    problems: &mut Vec<Problem>,
) -> (Vec<Spec>, Vec<(u64, Spec)>) {
    let mut chain = Vec::new();
    let mut member_chain = Vec::new();
    let Some(steps) = &target.damage else { return (chain, member_chain) };
    if steps.is_empty() {
        problems.push(Problem::at(
            format!("{key}.damage"),
            "the damage list is empty; name a damage or remove the key",
        ));
    } else if steps.len() > LONGEST_CHAIN {
        problems.push(Problem::at(
            format!("{key}.damage"),
            format!("a chain has at most {LONGEST_CHAIN} damages"),
        ));
    }
    for (index, text) in steps.iter().enumerate().take(LONGEST_CHAIN) {
        let mut refuse = |why: String| problems.push(Problem::at(format!("{key}.damage[{index}]"), why));
        match step(text) {
            Ok((None, spec)) => chain.push(spec),
            Ok(_) if format.is_some_and(|format| !format.is_archive) => {
                refuse("only zip and targz have members; remove `member`".to_owned());
            }
            Ok((Some(member), spec)) => member_chain.push((member, spec)),
            Err(why) => refuse(why),
        }
    }
    (chain, member_chain)
}

/// Reads a damage, which here may have the extra parameter `member`.
fn step(text: &str) -> Result<(Option<u64>, Spec), String> {
    let (name, settings) = text.split_once(':').unwrap_or((text, ""));
    let mut member = None;
    let mut rest = Vec::new();
    for setting in settings.split(',') {
        match setting.split_once('=') {
            Some((key, value)) if member.is_none() && key.trim().eq_ignore_ascii_case("member") => {
                let number = value.trim().parse().ok().filter(|&number| number > 0);
                member = Some(number.ok_or(format!("`member` is a member's number, from 1, not {value:?}"))?);
            }
            _ => rest.push(setting),
        }
    }
    let spec = format!("{name}:{}", rest.join(",")).parse::<Spec>().map_err(|error| error.to_string())?;
    Ok((member, spec))
}

fn members(
    target: &Target,
    format: Option<&Format>,
    key: &str,
    label: bool,
    problems: &mut Vec<Problem>,
) -> Vec<Members> {
    let Some(contains) = &target.contains else { return Vec::new() };
    let key = format!("{key}.contains");
    if contains.is_empty() {
        problems.push(Problem::at(&key, "`contains` is empty; list a member, or give a size"));
    } else if let Some(format) = format.filter(|format| !format.is_archive) {
        problems.push(Problem::impossible(
            &key,
            format!("{} holds no files; only zip, targz and eml do", format.name),
        ));
    }
    let describes_members = |key: &&String| {
        let key = key.to_lowercase().replace('-', "_");
        ["entries", "entry_format", "entry_size", "entry_fill"].contains(&key.as_str())
            || key.starts_with("attachment")
    };
    if let Some(setting) = target.properties.keys().find(describes_members) {
        problems.push(Problem::at(
            &key,
            format!("`contains` lists the members, so {setting:?} has no say; remove one"),
        ));
    }

    let mut kinds = Vec::new();
    for (index, member) in contains.iter().enumerate() {
        let key = format!("{key}[{index}]");
        let blueprint = Blueprint::check(member, &key, label, problems);
        let count = count(member, &key, problems);
        let size = member
            .size
            .as_deref()
            .filter(|text| !is_smallest(text))
            .and_then(|text| size(text, format!("{key}.size"), problems));
        if member.size.is_some() == member.contains.is_some() {
            problems.push(Problem::at(
                format!("{key}.size"),
                "a member needs exactly one of `size` and `contains`",
            ));
        }
        let name = template(member, "{id}_{index:04}.{ext}", &key, problems);
        kinds.extend(blueprint.map(|blueprint| Members { blueprint, count, name, size }));
    }
    kinds
}

pub(crate) fn count(target: &Target, key: &str, problems: &mut Vec<Problem>) -> u64 {
    if target.count == Some(0) {
        problems.push(Problem::at(format!("{key}.count"), "a count of 0 writes nothing; give 1 or more"));
    }
    target.count.unwrap_or(1).max(1)
}

pub(crate) fn is_smallest(size: &str) -> bool {
    size.trim().eq_ignore_ascii_case("smallest")
}

pub(crate) fn size(text: &str, key: String, problems: &mut Vec<Problem>) -> Option<u64> {
    text.parse::<Size>()
        .map(|Size(bytes)| bytes)
        .map_err(|error| problems.push(Problem::at(key, error.to_string())))
        .ok()
}

/// The target's name if it is a sound template, and else the default.
pub(crate) fn template(target: &Target, default: &str, key: &str, problems: &mut Vec<Problem>) -> String {
    let template = target.name.as_deref().unwrap_or(default);
    let Err(why) = name::fill(template, &target.id, "", 1) else { return template.to_owned() };
    problems.push(Problem::at(format!("{key}.name"), why));
    default.to_owned()
}
