//! From a recipe to the list of its files. Whatever can be refused is refused here, all at once.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use scathe_damage::Rng;

use crate::blueprint::{self, Blueprint};
use crate::content::SizeGoal;
use crate::dry_run::dry_run;
use crate::planned::{CheckedTarget, Planned, Sizes};
use crate::source::Source;
use crate::{Outcome, Problem, Problems, Recipe, Size, Target, name, seed};

const MOST_FILES: u64 = 1_000_000;

/// The files of a valid recipe.
#[derive(Debug)]
pub struct Batch {
    /// The folder that the files go to.
    pub folder: PathBuf,
    pub(crate) manifest_name: String,
    pub(crate) recipe: Recipe,
    pub(crate) files: Vec<Planned>,
    /// The user's own files that get an undamaged copy, by the id of their target, with the copy's name.
    pub(crate) originals: BTreeMap<String, (String, Source)>,
}

impl Batch {
    /// Lists the recipe's files, or everything that is wrong with it. Nothing is written.
    pub fn plan(recipe: &Recipe) -> Result<Self, Problems> {
        let manifest_name = recipe.output.manifest.clone().unwrap_or_else(|| "manifest.json".to_owned());
        let mut planner = Planner {
            recipe,
            problems: Vec::new(),
            files: Vec::new(),
            ids: HashSet::new(),
            originals: BTreeMap::new(),
        };
        if let Some(why) = name::unfit_for_disk(&manifest_name) {
            planner
                .refuse("output.manifest", format!("the manifest cannot be called {manifest_name:?}: {why}"));
        }
        if recipe.targets.is_empty() {
            planner.refuse("targets", "the recipe has no `targets`; list at least one file to write");
        }

        let mut names = HashSet::from([manifest_name.clone()]);
        for (index, target) in recipe.targets.iter().enumerate() {
            let key = recipe.key_of(index);
            let first = planner.files.len();
            planner.add_target(target, &key);
            let on_disk =
                planner.files[first..].iter().filter(|file| name::unfit_for_disk(&file.name).is_none());
            let original = planner.originals.get(&target.id).map(|(name, _)| name.clone());
            if let Some(name) =
                on_disk.map(|file| file.name.clone()).chain(original).find(|name| !names.insert(name.clone()))
            {
                let why =
                    format!("two files would be called {name:?}; change the name, or put {{index:04}} in it");
                planner.refuse(format!("{key}.name"), why);
            }
        }

        if !planner.problems.is_empty() {
            return Err(recipe.locate(planner.problems));
        }
        let Planner { files, originals, .. } = planner;
        Ok(Self { folder: recipe.folder(), manifest_name, recipe: recipe.clone(), files, originals })
    }

    /// The files, in the manifest's order.
    pub fn files(&self) -> &[Planned] {
        &self.files
    }

    /// The user's own files that some of them are copies of.
    pub fn sources(&self) -> BTreeSet<&Path> {
        let sources = self.files.iter().filter_map(|file| file.kind.blueprint.source.as_ref());
        sources.map(|source| source.path.as_path()).collect()
    }

    /// The size of all files together.
    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).fold(0, u64::saturating_add)
    }

    /// Where the manifest goes.
    pub fn manifest_path(&self) -> PathBuf {
        self.folder.join(&self.manifest_name)
    }
}

struct Planner<'a> {
    recipe: &'a Recipe,
    problems: Vec<Problem>,
    files: Vec<Planned>,
    ids: HashSet<&'a str>,
    originals: BTreeMap<String, (String, Source)>,
}

impl<'a> Planner<'a> {
    fn refuse(&mut self, key: impl Into<String>, why: impl std::fmt::Display) {
        self.problems.push(Problem::at(key, why.to_string()));
    }

    fn add_target(&mut self, target: &'a Target, key: &str) {
        let known_problems = self.problems.len();
        let label = target.label.or(self.recipe.defaults.label).unwrap_or(true);
        let (blueprint, sizes) = match &target.source {
            Some(path) => (self.source(path, target, key), Some((Sizes::Natural, format!("{key}.source")))),
            None => (Blueprint::check(target, key, label, &mut self.problems), self.sizes(target, key)),
        };
        self.check_content_type(target, key);
        // After an error in the settings or damage, trying sizes would only add misleading errors.
        let sound = self.problems.len() == known_problems;
        let id_is_sound = self.check_id(target, key);
        self.check_expectation(target, blueprint.as_ref().is_some_and(Blueprint::is_damaged), key);
        let count = blueprint::count(target, key, &mut self.problems);
        let template = blueprint::template(target, "{id}_{index:04}.{ext}", key, &mut self.problems);
        if !sound {
            return;
        }
        let (Some(blueprint), Some((sizes, size_key))) = (blueprint, sizes) else { return };

        if blueprint.is_damaged()
            && let Some(source) = blueprint.source.clone()
        {
            let name = format!("{}_original.{}", target.id, source.extension);
            if let Some(why) = name::unfit_for_disk(&name) {
                return self.refuse(
                    format!("{key}.id"),
                    format!("the source's copy cannot be called {name:?}: {why}"),
                );
            }
            self.originals.insert(target.id.clone(), (name, source));
        }

        let kind =
            Arc::new(CheckedTarget { target: Target { label: Some(label), ..target.clone() }, blueprint });
        let per_count = if matches!(sizes, Sizes::Boundary(_)) { 3 } else { 1 };
        if count.saturating_mul(per_count) > MOST_FILES - self.files.len() as u64 {
            return self.refuse(format!("{key}.count"), format!("one run writes at most {MOST_FILES} files"));
        }
        let file = |index| self.file(&kind, &sizes, &template, index, count);
        let mut files = match (1..=count * per_count).map(file).collect::<Result<Vec<_>, _>>() {
            Ok(files) => files,
            Err(why) => return self.refuse(format!("{key}.name"), why),
        };
        match dry_run(&mut files, &sizes, key, &size_key) {
            Err(problem) => self.problems.push(problem),
            Ok(()) if id_is_sound => self.files.append(&mut files),
            Ok(()) => {}
        }
    }

    fn source(&mut self, path: &str, target: &Target, key: &str) -> Option<Blueprint> {
        if target.size.is_some()
            || target.size_range.is_some()
            || target.boundary.is_some()
            || target.contains.is_some()
        {
            self.refuse(format!("{key}.source"), "a source has its own size; leave the size out");
        }
        let source = Source::open(&self.recipe.home.join(path), &target.format);
        let source = source.map_err(|why| self.refuse(format!("{key}.source"), why)).ok()?;
        Some(Blueprint::of_source(source, target, key, &mut self.problems))
    }

    fn check_content_type(&mut self, target: &Target, key: &str) {
        if let Some(why) = target.content_type.as_deref().and_then(name::unfit_media_type) {
            self.refuse(format!("{key}.content_type"), why);
        }
    }

    fn check_id(&mut self, target: &'a Target, key: &str) -> bool {
        let id = target.id.as_str();
        let why = if id.trim().is_empty() {
            "this target has no `id`; give it a word that names its files".to_owned()
        } else if target.name.is_none()
            && let Some(why) = name::unfit_for_disk(id)
        {
            format!("the id {id:?} cannot begin a file name: {why}")
        } else if !self.ids.insert(id) {
            format!("two targets have the id {id:?}; rename one")
        } else {
            return true;
        };
        self.refuse(format!("{key}.id"), why);
        false
    }

    fn check_expectation(&mut self, target: &Target, damaged: bool, key: &str) {
        let damaged = damaged || target.damage.as_ref().is_some_and(|steps| !steps.is_empty());
        match target.expected.outcome {
            Some(Outcome::Accept) if damaged => self.refuse(
                format!("{key}.expected"),
                "a damaged file cannot be expected to `accept`; write reject, sanitize or unspecified",
            ),
            None if !damaged && target.expected.reason.is_some() => {
                self.refuse(
                    format!("{key}.expected.outcome"),
                    "a reason needs an expected outcome; give one",
                );
            }
            _ => {}
        }
    }

    /// The sizes, and the key that gave them.
    fn sizes(&mut self, target: &Target, key: &str) -> Option<(Sizes, String)> {
        let mut given = Vec::new();
        let at = |name: &str| format!("{key}.{name}");
        if target.size.as_deref().is_some_and(blueprint::is_smallest) {
            given.push((Some(Sizes::Natural), at("size")));
        } else if let Some(text) = &target.size {
            given.push((blueprint::size(text, at("size"), &mut self.problems).map(Sizes::Exact), at("size")));
        }
        if let Some(text) = &target.size_range {
            let range = Size::range(text).map_err(|why| self.refuse(at("size-range"), why)).ok();
            given.push((range.map(|(low, high)| Sizes::Range(low, high)), at("size-range")));
        }
        if let Some(text) = &target.boundary {
            let limit = blueprint::size(text, at("boundary"), &mut self.problems);
            if limit == Some(0) {
                self.refuse(at("boundary"), "no file is one byte under 0; give a boundary of 1 or more");
            }
            given.push((limit.map(Sizes::Boundary), at("boundary")));
        }
        if target.contains.is_some() {
            given.push((Some(Sizes::Natural), at("contains")));
        }
        let Some((sizes, size_key)) = given.pop() else {
            self.refuse(
                at("size"),
                "no size is given; give one of `size`, `size-range`, `boundary` and `contains`",
            );
            return None;
        };
        if !given.is_empty() {
            self.refuse(&size_key, "give only one of `size`, `size-range`, `boundary` and `contains`");
        }
        Some((sizes?, size_key))
    }

    fn file(
        &self,
        kind: &Arc<CheckedTarget>,
        sizes: &Sizes,
        template: &str,
        index: u64,
        count: u64,
    ) -> Result<Planned, String> {
        let target = &kind.target;
        let extension = kind.blueprint.extension();
        let seed = seed::derive(self.recipe.seed.unwrap_or(0), &target.id, index);
        let mut name = name::fill(template, &target.id, extension, index)?;
        let (bytes, size_goal) = match *sizes {
            Sizes::Exact(size) => (size, SizeGoal::Exactly(size)),
            Sizes::Natural => (0, SizeGoal::Natural),
            Sizes::Range(low, high) => {
                let size = Rng::new(seed::derive(seed, "size", 0)).within(low..=high);
                (size, SizeGoal::Near { size, low, high })
            }
            Sizes::Boundary(limit) => {
                let set = (index - 1) / 3 + 1;
                let side = (index - 1) % 3;
                if target.name.is_none() {
                    let set = if count > 1 { format!("_{set:04}") } else { String::new() };
                    let side = ["under_1b", "at_limit", "over_1b"][side as usize];
                    name = format!("{}_{side}{set}.{extension}", target.id);
                }
                (limit - 1 + side, SizeGoal::Exactly(limit - 1 + side))
            }
        };
        if kind.blueprint.source.is_some()
            && let Some(why) = name::unfit_for_disk(&name)
        {
            return Err(format!("a source's copy must be on disk, and {why}; give this name as `send-as`"));
        }
        let send_as =
            target.send_as.as_ref().map(|template| name::fill(template, &target.id, extension, index));
        Ok(Planned { name, bytes, send_as: send_as.transpose()?, size_goal, seed, index, kind: kind.clone() })
    }
}
