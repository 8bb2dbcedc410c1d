//! The page's files, which are served as they were written.

use super::reply::{self, Reply};

macro_rules! embed {
    ($($name:literal,)*) => { &[$(($name, include_str!(concat!("assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embed![
    "api.js",
    "bench.js",
    "catalogue.js",
    "chain.js",
    "consent.js",
    "controls.js",
    "dom.js",
    "draft.js",
    "editor.js",
    "elsewhere.js",
    "fields.js",
    "folder.js",
    "form.css",
    "form.js",
    "icon.svg",
    "layouts.js",
    "main.js",
    "memory.js",
    "message.js",
    "needs.js",
    "preview.js",
    "result.js",
    "route.js",
    "runner.js",
    "screens/command.js",
    "screens/evidence.js",
    "screens/make-bench.js",
    "screens/make-files.js",
    "screens/make-preset.js",
    "screens/make-recipe.js",
    "screens/make.js",
    "screens/more.js",
    "screens/report.js",
    "screens/verify.js",
    "slots.js",
    "terminal.js",
    "veil.js",
    "verdict.js",
    "window.css",
    "words.js",
];

/// The HTML report's own style, which the window builds on so that the two look alike.
const REPORT_STYLE: (&str, &str) = ("report.css", scathe_engine::report::html::STYLE);

pub fn page(token: &str) -> Reply {
    reply::content(reply::HTML, include_str!("assets/index.html").replace("{token}", token))
}

pub fn find(name: &str) -> Option<Reply> {
    let (_, content) = FILES.iter().chain([&REPORT_STYLE]).find(|(known, _)| *known == name)?;
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    Some(reply::content(media_type, *content))
}
