//! Loading and saving a recipe loses nothing.

use serde_json::{Value, json};

use crate::window::{Response, Window};

const RECIPE: &str = "# mine\ntargets: [{id: a, format: txt, size: 100}]\n";

fn save(window: &Window, path: &str, text: &str, replaces: &Value) -> Response {
    window.ask("POST", "recipe/save", &json!({"path": path, "text": text, "replaces": replaces}))
}

fn load(window: &Window, path: &str) -> Response {
    window.ask("POST", "recipe/load", &json!(path))
}

#[test]
fn a_file_is_replaced_only_by_an_edit_of_what_it_holds() {
    let window = Window::open();
    let first = save(&window, "sets/r.yaml", RECIPE, &Value::Null).json();
    let edited = RECIPE.replace("100", "200");
    save(&window, "sets/r.yaml", &edited, &Value::Null).refuses(409, "exists");
    save(&window, "sets/r.yaml", &edited, &first["sha256"]).json();
    save(&window, "sets/r.yaml", RECIPE, &first["sha256"]).refuses(409, "changed since it was loaded");
    assert_eq!(window.sandbox.read("home/sets/r.yaml"), edited.as_bytes());
    assert_eq!(window.sandbox.sh("ls -A home/sets").stdout, "r.yaml\n");
}

#[test]
fn only_a_valid_recipe_is_saved_and_only_in_the_folder() {
    let window = Window::open();
    window.sandbox.write("r.yaml", RECIPE);
    window.sandbox.sh("ln -s ../r.yaml home/link.yaml");
    save(&window, "r.yaml", &RECIPE.replace("txt", "text2"), &Value::Null).refuses(400, "r.yaml:2: ");
    save(&window, ".profile", RECIPE, &Value::Null).refuses(400, "end it in .yaml");
    for path in ["../r.yaml", "link.yaml"] {
        save(&window, path, RECIPE, &Value::Null).refuses(403, "leads outside");
        load(&window, path).refuses(403, "leads outside");
    }
    assert_eq!(window.sandbox.sh("ls -A home").stdout, "link.yaml\n");
}

#[test]
fn a_recipe_loads_as_editors_save_it_and_even_with_faults() {
    let window = Window::open();
    let utf16: Vec<_> = format!("\u{feff}{RECIPE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{}", RECIPE.replace('\n', "\r\n")).into_bytes(), utf16] {
        window.sandbox.write("home/r.yaml", bytes);
        let loaded = load(&window, "r.yaml").json();
        assert!(loaded["text"].as_str().unwrap().starts_with("# mine"), "{loaded}");
        assert_eq!(loaded["recipe"]["targets"][0]["size"], "100");
    }
    window.sandbox.write("home/r.yaml", "targets: [");
    let loaded = load(&window, "r.yaml").json();
    assert_eq!((&loaded["text"], &loaded["recipe"]), (&json!("targets: ["), &Value::Null));
    window.sandbox.write("home/r.yaml", "#".repeat((1 << 20) + 1));
    load(&window, "r.yaml").refuses(400, "at most 1 MB");
}
