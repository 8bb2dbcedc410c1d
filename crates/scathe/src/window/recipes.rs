//! Recipes as files: the one thing that the window does where a terminal would use an editor.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hyper::StatusCode;
use scathe_evidence::Sha256;
use scathe_fixtures::{Batch, Recipe};
use serde::Deserialize;
use serde_json::{Value, json};

use super::command::Command;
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

/// The text of the recipe that makes the same files as a `generate` command.
pub fn of_command(command: &Command) -> Result<String, Refusal> {
    Ok(command.recipe()?.to_yaml())
}

/// The file's text and hash, and its values if it is a recipe. One with faults loads too, to be mended.
pub fn load(home: &Home, name: &str) -> Result<Value, Refusal> {
    let path = home.confine(name.as_ref())?;
    let bytes = read(&path).map_err(|error| Refusal::invalid(format!("cannot load {name}: {error}")))?;
    let text = scathe_text::decode(&bytes)
        .map_err(|error| Refusal::invalid(format!("cannot load {name}: {error}")))?;
    let recipe = Recipe::load(&path).ok();
    // As text, since JavaScript would round a seed of 64 bits.
    let seed = recipe.as_ref().and_then(|recipe| recipe.seed).map(|seed| seed.to_string());
    Ok(json!({"path": name, "text": text, "sha256": Sha256::of(&bytes), "recipe": recipe, "seed": seed}))
}

/// Writes a valid recipe in one step, and returns it as [`load`] does.
pub fn save(home: &Home, Edit { path: name, text, replaces }: &Edit) -> Result<Value, Refusal> {
    let path = home.confine(name.as_ref())?;
    let extension = path.extension().unwrap_or_default();
    if !["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        return Err(Refusal::invalid(format!("{name:?} is no name for a recipe; end it in .yaml")));
    }
    let planned = Recipe::parse(text).and_then(|recipe| Batch::plan(&recipe));
    planned.map_err(|problems| Failure::of_problems(&problems, Some(name.as_ref())))?;

    let conflict = |why| Refusal::new(StatusCode::CONFLICT, format!("{name} {why}"));
    let replacing = replaces.is_some() && path.exists();
    if replacing && read(&path).ok().map(|bytes| Sha256::of(&bytes)) != *replaces {
        return Err(conflict("was changed since it was loaded; copy your text, and load it again"));
    }
    write(&path, text, replacing).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => conflict("exists; choose another name"),
        _ => Refusal::invalid(format!("cannot save {name}: {error}")),
    })?;
    load(home, name)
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
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let permissions = if replacing { path.metadata()?.permissions() } else { Permissions::from_mode(0o666) };
    let mut draft =
        tempfile::Builder::new().prefix(".scathe-").permissions(permissions).tempfile_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    if replacing { draft.persist(path) } else { draft.persist_noclobber(path) }?;
    Ok(())
}
