//! Recipes as files: the one thing that the window does where a terminal would use an editor.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use hyper::StatusCode;
use scathe_evidence::{Audience, Sha256, Staging, Text, out_folder};
use scathe_generate::{Batch, Recipe};
use scathe_text::Escaped;
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::Proposal;
use super::home::Home;
use super::reply::Refusal;
use crate::failure::Failure;

const LARGEST: u64 = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    path: String,
    text: String,
    /// The hash of the file that was loaded. Without it, no file is replaced.
    replaces: Option<Sha256>,
}

/// A `generate` command that is to be saved as a recipe.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CommandToSave {
    command: Proposal,
    path: String,
    replaces: Option<Sha256>,
}

/// Returns a file's text and hash, and its values as a recipe. An invalid one loads too, with its faults.
pub fn load(home: &Home, name: &str) -> Result<Value, Refusal> {
    let path = home.confine(name.as_ref())?;
    let bytes = read(&path).map_err(|error| Refusal::invalid(format!("cannot load {name}: {error}")))?;
    let text = scathe_text::decode(&bytes)
        .map_err(|error| Refusal::invalid(format!("cannot load {name}: {error}")))?;
    let mut loaded = values(Recipe::load(&path).ok().as_ref());
    loaded["path"] = name.into();
    loaded["faults"] = json!(check(&text, name, &path).err().map(|failure| failure.message));
    loaded["text"] = text.into();
    loaded["sha256"] = json!(Sha256::of(&bytes));
    Ok(loaded)
}

/// Returns a recipe for the page. The seed is also given as text, since JavaScript would round one of 64 bits.
pub fn values(recipe: Option<&Recipe>) -> Value {
    let seed = recipe.and_then(|recipe| recipe.seed).map(|seed| seed.to_string());
    json!({"recipe": recipe, "seed": seed})
}

/// Refuses a file that no longer holds what the page shows.
pub fn check_unchanged(path: &Path, shown: Sha256) -> Result<(), Refusal> {
    if read(path).is_ok_and(|bytes| Sha256::of(&bytes) == shown) {
        return Ok(());
    }
    let remedy = "copy what you want to keep, and press “Load recipe”";
    let message = format!("{} was changed since it was loaded; {remedy}", path.escaped());
    Err(Refusal::new(StatusCode::CONFLICT, message))
}

/// Writes a valid recipe in one step, and returns it as [`load`] does.
pub fn save(home: &Home, Edit { path: name, text, replaces }: &Edit) -> Result<Value, Refusal> {
    let path = place_of(home, name)?;
    check(text, name, &path)?;

    let replaced = if path.exists() { *replaces } else { None };
    if let Some(shown) = replaced {
        check_unchanged(name.as_ref(), shown)?;
    }
    write(&path, text, replaced.is_some()).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Refusal::new(StatusCode::CONFLICT, format!("{name} exists; choose another name"))
        }
        _ => Refusal::invalid(format!("cannot save {name}: {error}")),
    })?;
    load(home, name)
}

/// Saves the recipe that makes a command's files. Returns the command that runs it.
pub fn save_command(
    definition: &clap::Command,
    home: &Home,
    wanted: CommandToSave,
) -> Result<Value, Refusal> {
    let CommandToSave { command, path, replaces } = wanted;
    let mut recipe = command.approve(definition, home)?.parsed().recipe()?;
    Batch::plan(&recipe).map_err(|problems| Failure::of_problems(&problems, None))?;

    let place = place_of(home, &path)?;
    let folder = place.parent().unwrap_or(&place);
    for source in recipe.targets.iter_mut().filter_map(|target| target.source.as_mut()) {
        *source = seen_from(folder, source.as_ref(), home).to_string_lossy().into_owned();
    }
    // A source that starts with `..` cannot be found before the folder is there.
    out_folder::make(folder, Audience::Everyone)
        .map_err(|error| Refusal::invalid(format!("cannot save {path}: {error}")))?;
    let line = format!("scathe generate {}", Text::from(&path).quoted());
    save(home, &Edit { path, text: recipe.to_yaml(), replaces })?;
    Ok(line.into())
}

/// Spells a path that counts from the window's folder so that it counts from `folder`, which lies in that.
fn seen_from(folder: &Path, path: &Path, home: &Home) -> PathBuf {
    if path.is_absolute() {
        return path.into();
    }
    let whole = home.path().join(path);
    let mut up = PathBuf::new();
    for ancestor in folder.ancestors() {
        if let Ok(rest) = whole.strip_prefix(ancestor) {
            return up.join(rest);
        }
        up.push("..");
    }
    whole
}

fn place_of(home: &Home, name: &str) -> Result<PathBuf, Refusal> {
    let path = home.confine(name.as_ref())?;
    let extension = path.extension().unwrap_or_default();
    if !["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Err(Refusal::invalid(format!("{name:?} is no name for a recipe; end it in .yaml")));
    }
    Ok(path)
}

fn check(text: &str, name: &str, path: &Path) -> Result<(), Failure> {
    let planned = Recipe::parse(text, path.parent().unwrap_or(path)).and_then(|recipe| Batch::plan(&recipe));
    planned.map(drop).map_err(|problems| Failure::of_problems(&problems, Some(name.as_ref())))
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    if File::open(path)?.take(LARGEST + 1).read_to_end(&mut bytes)? as u64 > LARGEST {
        return Err(io::Error::other("a recipe may be at most 1 MB"));
    }
    Ok(bytes)
}

fn write(path: &Path, text: &str, replacing: bool) -> io::Result<()> {
    if replacing {
        return crate::replace::with_text(path, text);
    }
    out_folder::make(path.parent().unwrap_or(path), Audience::Everyone)?;
    let staging = Staging::beside(path)?;
    let mut file = Audience::Everyone.create_file(&staging.content())?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    staging.publish(path)
}
