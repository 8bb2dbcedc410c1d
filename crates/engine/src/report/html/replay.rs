//! How a finding is run again: a command in every page, and a button in a page that the window shows.

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use scathe_evidence::Folder;

use super::parts;

/// How a hidden button starts. A user's text cannot imitate it, since that is escaped.
const HIDDEN: &str = r##"<a class="replay" hidden href="#"##;

/// The command that replays a case, and a hidden button that does the same.
pub fn replay(folder: &Folder, case: &str, command: &str) -> Markup {
    let path = folder.path().to_string_lossy();
    let [dir, case] = [&*path, case].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
    html! {
        a.replay hidden href=(format!("#replay?dir={dir}&case={case}&out=&start")) { "Replay" }
        (parts::command(command))
    }
}

/// Shows a page's buttons, and has them lead to the window at `address`.
pub fn with_replay_buttons(page: &str, address: &str) -> String {
    page.replace(HIDDEN, &format!(r#"<a class="replay" target="_top" href="{address}#"#))
}
