//! Writes the code of the mutation generator in a form that comments, layout and tests do not change.

#[path = "codegen/tokens.rs"]
mod tokens;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// The files and folders whose code decides which variants a response gets.
const GENERATOR: [&str; 6] = [
    "src/contracts/operators",
    "src/contracts/adapter.rs",
    "src/contracts/json",
    "src/contracts/mutator.rs",
    "src/contracts/path.rs",
    "src/contracts/text.rs",
];

fn main() -> Result<(), Box<dyn Error>> {
    let mut files = Vec::new();
    for path in GENERATOR {
        println!("cargo::rerun-if-changed={path}");
        find_sources(Path::new(path), &mut files)?;
    }
    // File systems list a folder in different orders.
    files.sort();
    let mut code = String::new();
    for file in files {
        let source = fs::read_to_string(&file)?;
        code += &tokens::code_of(&source).map_err(|error| format!("{}: {error}", file.display()))?;
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").ok_or("no OUT_DIR")?).join("generator.txt"), code)?;
    Ok(())
}

fn find_sources(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        for entry in fs::read_dir(path)? {
            find_sources(&entry?.path(), files)?;
        }
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        files.push(path.to_owned());
    }
    Ok(())
}
