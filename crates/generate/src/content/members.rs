//! An archive's members, each made and damaged only when the archive streams it.

use std::io;
use std::sync::{Arc, PoisonError};

use super::{FileSpec, MemberDamage, SizeGoal};
use crate::blueprint::{Blueprint, Members};
use crate::formats::{self, Member, Value};
use crate::{Error, name, seed};

impl FileSpec<'_> {
    /// Returns the archive's members. The list is empty if the format's writer can make them from its own settings.
    pub(super) fn members(self, archive_size: u64, damage: &MemberDamage) -> Result<Vec<Member>, Error> {
        let aimed = &self.blueprint.member_chain;
        let mut kinds = self.blueprint.members.clone();
        if kinds.is_empty() {
            if aimed.is_empty() {
                return Ok(Vec::new());
            }
            kinds = Arc::from([self.members_by_settings(archive_size)?]);
        }
        let each = kinds.iter().flat_map(|kind| (0..kind.count).map(move |_| kind));
        let members: Result<Vec<_>, _> =
            (1..).zip(each).map(|(number, kind)| self.member(number, kind, damage)).collect();
        let members = members?;
        match aimed.iter().find(|(number, _)| *number > members.len() as u64) {
            Some((number, _)) => Err(self.impossible(format!(
                "the damage is aimed at member {number}, and the archive has {}; set `entries`",
                members.len()
            ))),
            None => Ok(members),
        }
    }

    /// The members that `entries`, `entry_format` and `entry_size` describe.
    fn members_by_settings(self, archive_size: u64) -> Result<Members, Error> {
        let plan = self.blueprint.format.plan(&self.request(archive_size, archive_size, self.seed));
        let plan = plan.map_err(|error| self.impossible(error))?;
        let settings = ["entries", "entry_format", "entry_size"].map(|key| plan.settings().get(key));
        let [Some(Value::Number(count)), Some(Value::Word(format)), Some(Value::Number(size))] = settings
        else {
            return Err(self.impossible("the archive has no member to damage; set `entries`"));
        };
        let format = formats::find(format).map_err(|error| self.impossible(error))?;
        let blueprint = Blueprint::plain(format, self.blueprint.label);
        Ok(Members { blueprint, count, name: "entry_{index:04}.{ext}".to_owned(), size: Some(size) })
    }

    fn member(self, number: u64, kind: &Members, damage: &MemberDamage) -> Result<Member, Error> {
        let mut blueprint = kind.blueprint.clone();
        let aimed = self.blueprint.member_chain.iter().filter(|(aim, _)| *aim == number);
        blueprint.chain.extend(aimed.map(|(_, spec)| spec.clone()));
        let format = blueprint.format;
        let name = name::fill(&kind.name, format.name, blueprint.extension(), number)
            .map_err(|why| self.impossible(why))?;
        let seed = seed::derive(self.seed, "member", number);
        let scratch = self.scratch.clone();
        let damage = damage.clone();
        let size = match kind.size {
            Some(size) => size,
            None => FileSpec { blueprint: &blueprint, name: &name, seed, ..self }.check(SizeGoal::Natural)?,
        };
        Ok(Member::new(name.clone(), size, move |out| {
            let file_spec =
                FileSpec { blueprint: &blueprint, name: &name, seed, index: number, scratch: &scratch };
            let content = file_spec.prepare(SizeGoal::Exactly(size)).map_err(io::Error::other)?;
            content.write_to(out)?;
            let mut applied = content.damage(format);
            applied.iter_mut().for_each(|step| step.member.insert(0, number));
            damage.lock().unwrap_or_else(PoisonError::into_inner).insert(number, applied);
            Ok(())
        }))
    }
}
