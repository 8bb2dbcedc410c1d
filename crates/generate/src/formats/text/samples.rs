//! What several formats draw from: statuses, levels, links, and words outside ASCII.

use scathe_damage::Rng;

use crate::formats::{Request, Setting, prose};

pub(super) const STATUS_MIX: Setting = Setting::choice(
    "status_mix",
    &["realistic", "success", "client-errors", "server-errors"],
    "the requests' statuses; realistic if left out",
)
.optional();
pub(super) const LEVEL_MIX: Setting = Setting::choice(
    "level_mix",
    &["realistic", "debug", "errors", "quiet"],
    "the entries' levels; realistic if left out",
)
.optional();
pub(super) const RATE: Setting = Setting::number("rate", 1, 1_000_000, "entries a second");
pub(super) const CHARACTERS: Setting =
    Setting::choice("characters", &["ascii", "international"], "international adds text in four scripts")
        .optional();
pub(super) const LINKS: Setting =
    Setting::number("links", 0, 1_000_000, "links of many kinds, to example domains");

pub(super) const INTERNATIONAL: [&str; 5] = [
    "Zażółć gęślą jaźń.",
    "Тихая гавань у реки.",
    "静かな港の灯台。",
    "ميناء هادئ قرب النهر.",
    "Cafe\u{301} 🙂",
];

/// Kinds of link, each with an address.
pub(super) const ADDRESSES: [(&str, &str); 14] = [
    ("a fragment", "#links"),
    ("relative", "notes/page.html"),
    ("the folder above", "../page.html"),
    ("from the root", "/page.html"),
    ("a query alone", "?page=2"),
    ("absolute", "https://example.com/page?a=1#part"),
    ("plain HTTP", "http://example.com/"),
    ("no scheme", "//example.org/page"),
    ("percent-encoded", "https://example.com/two%20words"),
    ("an international domain", "https://xn--caf-dma.example/"),
    ("a port", "https://example.net:8443/"),
    ("mail", "mailto:someone@example.com"),
    ("FTP", "ftp://ftp.example.com/file.txt"),
    ("data", "data:text/plain,hello"),
];

/// Words to draw from.
#[derive(Clone, Copy)]
pub(super) struct Mix(&'static [&'static str]);

impl Mix {
    pub(super) fn of_statuses(request: &Request) -> Self {
        Self(match request.settings.word(&STATUS_MIX) {
            "success" => &["200", "200", "201", "206"],
            "client-errors" => &["400", "401", "403", "404"],
            "server-errors" => &["500", "502", "503", "504"],
            _ => &["200", "200", "200", "200", "200", "200", "201", "302", "404", "500"],
        })
    }

    pub(super) fn of_levels(request: &Request) -> Self {
        Self(match request.settings.word(&LEVEL_MIX) {
            "debug" => &["DEBUG", "DEBUG", "DEBUG", "INFO"],
            "errors" => &["ERROR", "ERROR", "WARN"],
            "quiet" => &["INFO"],
            _ => &["DEBUG", "WARN", "ERROR", "INFO", "INFO", "INFO", "INFO", "INFO"],
        })
    }

    pub(super) fn draw(self, random: &mut Rng) -> &'static str {
        prose::word(random, self.0)
    }
}
