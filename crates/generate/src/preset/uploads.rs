//! The preset that tests an upload's limits on size, name and content together.

use scathe_text::{Flag, Message, message};

use super::{Chosen, LIMIT, ORDINARY, Preset, PresetParameter, file, format, smallest};
use crate::Outcome::{Reject, Unspecified};
use crate::Reason::{
    ContentMalformed, ExtensionRule, FilenameInvalid, FilenameTraversal, MimeMismatch, SizeLimit, SizeZero,
};
use crate::formats::{FOREIGN, Format};
use crate::{Recipe, Target};

pub(super) static UPLOAD_VALIDATION: Preset = Preset {
    name: "upload-validation",
    question: "Does the validator check size, extension and content, and not just one of them?",
    parameters: &[
        LIMIT,
        PresetParameter { name: "format", default: "png,jpg,pdf", help: "the formats that are allowed" },
        PresetParameter { name: "deny", default: "html,svg", help: "extensions that must be refused" },
        PresetParameter { name: "far-over", default: "off", help: "a file of 2x or 10x the limit" },
        PresetParameter { name: "bulk", default: "0", help: "further sound files, up to 10000" },
    ],
    targets,
};

/// Pictures that one library decodes alike, whatever the name says.
const PICTURES: [&str; 6] = ["tiff", "gif", "bmp", "webp", "png", "jpg"];
const MOST_BULK: u64 = 10_000;

/// What the system under test allows.
struct Policy {
    limit: u64,
    allowed: Vec<&'static Format>,
    first: &'static Format,
}

fn targets(chosen: &Chosen) -> Result<Recipe, Message> {
    let allowed = chosen.formats()?;
    let first = *allowed.first().ok_or("no format is allowed")?;
    let policy = Policy { limit: chosen.limit()?, allowed, first };
    let mut targets = policy.whole()?;
    targets.extend(policy.sizes(chosen)?);
    targets.extend(policy.contents()?);
    targets.extend(policy.extensions(chosen)?);
    targets.extend(policy.hostile_names()?);
    targets.extend(policy.other_pictures()?);
    targets.extend(policy.bulk(chosen)?);
    for (target, declared) in policy.misdeclared()? {
        targets.push(Target { content_type: Some(declared.to_owned()), ..target });
    }
    Ok(Recipe::of(targets))
}

impl Policy {
    fn allows(&self, name: &str) -> bool {
        format(name).is_ok_and(|format| self.allowed.iter().any(|allowed| allowed.name == format.name))
    }

    /// Returns a file under the limit, so that it can be refused for one reason only.
    fn small(&self, group: &str, id: &str, format: &Format) -> Result<Target, Message> {
        Ok(file(group, id, format, self.size_of_small(format)?))
    }

    fn size_of_small(&self, format: &Format) -> Result<u64, Message> {
        match smallest(format, &[])? {
            least if least > self.limit => {
                Err(message! { "the smallest " (format.name) " is {least} bytes; raise " (Flag::Limit) })
            }
            least => Ok(ORDINARY.min(self.limit).max(least)),
        }
    }

    /// Returns a sound file under an allowed type, so that only its name can be refused.
    fn named(&self, group: &str, id: &str, name: &str) -> Result<Target, Message> {
        let target = self.small(group, id, self.first)?.called(name);
        Ok(Target { content_type: Some(self.first.mime.to_owned()), ..target })
    }

    fn whole(&self) -> Result<Vec<Target>, Message> {
        let whole = |format: &&Format| self.small("allowed", &format!("whole_{}", format.name), format);
        self.allowed.iter().map(|format| Ok(whole(format)?.accepted("It is allowed, and whole."))).collect()
    }

    fn sizes(&self, chosen: &Chosen) -> Result<Vec<Target>, Message> {
        let sized = |id, size| file("size", id, self.first, size);
        let empty =
            file("size", "empty", format("txt")?, 0).called(&format!("empty.{}", self.first.extension));
        let if_empty = if smallest(self.first, &[])? == 0 { Unspecified } else { Reject };
        let mut targets = vec![
            sized("at_limit", self.limit).accepted("It is exactly at the limit, counted in 1024s."),
            sized("over_1b", self.limit.saturating_add(1)).expecting(
                Reject,
                SizeLimit,
                "It is one byte over the limit.",
            ),
            empty.expecting(if_empty, SizeZero, "It is empty."),
        ];
        let times = match chosen.text("far-over").trim().to_lowercase().as_str() {
            "off" => return Ok(targets),
            "2x" => 2,
            "10x" => 10,
            other => return Err(message! { (Flag::FarOver) " cannot be {other:?}; give 2x, 10x or off" }),
        };
        let far = sized("far_over", self.limit.saturating_mul(times));
        targets.push(far.expecting(Reject, SizeLimit, "It is far over the limit."));
        Ok(targets)
    }

    fn contents(&self) -> Result<Vec<Target>, Message> {
        let mut targets = Vec::new();
        for format in &self.allowed {
            let name = format.name;
            let broken = |how: &str| self.small("content", &format!("{how}_{name}"), format);
            targets.push(broken("zeroed")?.damaged("zero-head"));
            targets.push(broken("cut")?.damaged("truncate"));
            if format.mime.starts_with("image/") {
                // A validator that decodes only a thumbnail's worth notices the cut above, and not this one.
                targets.push(broken("clipped")?.damaged("truncate:missing=2"));
            }
            targets.extend(self.garbled(format)?);
            // HTML would pass as text, so a text format's extension gets a GIF as its wrong content.
            let content = super::format(if format.mime.starts_with("text/") { "gif" } else { "html" })?;
            let detail = "The extension is allowed, but the content is another format.";
            targets.push(self.disguised(content, format)?.expecting(Reject, MimeMismatch, detail));
        }
        if let Some(second) = self.allowed.get(1) {
            let id = format!("swapped_{}", self.first.name);
            let swapped =
                self.small("content", &id, self.first)?.called(&format!("{id}.{}", second.extension));
            let detail = "Content and extension are both allowed, and disagree.";
            targets.push(swapped.expecting(Unspecified, MimeMismatch, detail));
        }
        Ok(targets)
    }

    /// Returns a file whose head and end are whole, so that only reading all of it shows the damage.
    fn garbled(&self, format: &Format) -> Result<Option<Target>, Message> {
        let size = self.size_of_small(format)?;
        if format.mime.starts_with("text/") || size < 512 {
            return Ok(None);
        }
        let target = self.small("content", &format!("garbled_{}", format.name), format)?;
        // Any padding of these two formats comes before the pixels.
        let at = size - size / 10;
        let damage = match format.name {
            "png" => vec![format!("fill:at={at},bytes={}", size / 20)],
            // Most decoders only warn of noise in a scan. They stop at a marker that does not exist.
            "jpg" => vec![format!("fill:at={at},bytes=1"), format!("fill:at={},bytes=15,value=2", at + 1)],
            // No reader is known to refuse this, so only a crash counts.
            _ => return Ok(Some(target.damaged("fill:bytes=64"))),
        };
        let detail = "Its head and its end are whole, and its pixels are damaged.";
        Ok(Some(Target { damage: Some(damage), ..target }.expecting(Reject, ContentMalformed, detail)))
    }

    /// A server may refuse these or clean them. It fails by crashing, or by storing a path that leaves its folder.
    fn hostile_names(&self) -> Result<Vec<Target>, Message> {
        let names = [
            ("parent_name", "../scathe_escaped", FilenameTraversal, "It points one folder up."),
            (
                "backslash_name",
                "..\\scathe_escaped",
                FilenameTraversal,
                "It points one folder up on Windows.",
            ),
            (
                "absolute_name",
                "/scathe_escaped",
                FilenameTraversal,
                "It replaces the folder that it is joined to.",
            ),
            ("nul_name", "nul_name.php\0", FilenameInvalid, "C code sees it end at .php."),
        ];
        let mut targets = Vec::new();
        for (id, stem, reason, detail) in names {
            let target = self.named("name", id, &format!("{stem}.{}", self.first.extension))?;
            targets.push(target.expecting(Unspecified, reason, detail));
        }
        Ok(targets)
    }

    fn disguised(&self, content: &Format, named: &Format) -> Result<Target, Message> {
        let id = format!("{}_as_{}", content.name, named.name);
        Ok(self.small("content", &id, content)?.called(&format!("{id}.{}", named.extension)))
    }

    fn other_pictures(&self) -> Result<Vec<Target>, Message> {
        let mut targets = Vec::new();
        for named in self.allowed.iter().filter(|format| PICTURES.contains(&format.name)) {
            for other in PICTURES.into_iter().filter(|name| !self.allows(name)).take(2) {
                let detail = "It is a sound picture, in a format that is not allowed.";
                targets.push(self.disguised(format(other)?, named)?.expecting(Reject, MimeMismatch, detail));
            }
        }
        Ok(targets)
    }

    fn extensions(&self, chosen: &Chosen) -> Result<Vec<Target>, Message> {
        let mut targets = Vec::new();
        let denied =
            chosen.text("deny").split(',').map(|word| word.trim().trim_start_matches('.').to_lowercase());
        for extension in denied.filter(|extension| !extension.is_empty()) {
            if !self.allows(&extension) {
                let id = format!("forbidden_{extension}");
                let forbidden =
                    self.small("extension", &id, format(&extension).or_else(|_| format("txt"))?)?;
                let forbidden = forbidden.called(&format!("{id}.{extension}"));
                targets.push(forbidden.expecting(Reject, ExtensionRule, "The format is not allowed."));
                let id = format!("named_{extension}");
                let named = self.named("extension", &id, &format!("{id}.{extension}"))?;
                targets.push(named.expecting(Reject, ExtensionRule, "Only the extension is not allowed."));
            } else if chosen.values.contains_key("deny") {
                return Err(format!("{extension} is both allowed and denied; remove it from one list").into());
            }
        }
        let lower = self.first.extension;
        let upper = lower.to_uppercase();
        // Dropping only the last letter could give another spelling of the format, such as tif or htm.
        let start = &lower[..(lower.len() - 1).min(2)];
        let names = [
            ("program", ".exe".to_owned(), Reject, "The content is allowed, but the extension is not."),
            ("script_last", format!(".{lower}.php"), Reject, "Only the last extension counts."),
            (
                "no_dot",
                format!(".x{lower}"),
                Reject,
                "The name ends like an allowed extension, without being one.",
            ),
            (
                "longer",
                format!(".{lower}x"),
                Reject,
                "The name holds an allowed extension, without being one.",
            ),
            ("shorter", format!(".{start}"), Reject, "The extension is only the start of an allowed one."),
            ("unlisted", ".qqq".to_owned(), Reject, "No list of forbidden extensions has this one."),
            (
                "script_first",
                format!(".php.{lower}"),
                Unspecified,
                "Some web servers run a file by an inner extension.",
            ),
            ("upper_case", format!(".{upper}"), Unspecified, "Cameras and scanners write capitals."),
            ("no_extension", String::new(), Unspecified, "Only the content tells the format."),
        ];
        for (id, ending, outcome, detail) in names {
            let target = self.named("extension", id, &format!("{id}{ending}"))?;
            targets.push(target.expecting(outcome, ExtensionRule, detail));
        }
        Ok(targets)
    }

    /// Files with the type that is declared for them, which no browser would choose.
    fn misdeclared(&self) -> Result<Vec<(Target, &'static str)>, Message> {
        let small = |id| self.small("declared_type", id, self.first);
        let script = small("allowed_type")?.called("allowed_type.php");
        let script =
            script.expecting(Reject, MimeMismatch, "The declared type is allowed, but the extension is not.");
        let detail = "Name and content are allowed, and the declared type is not.";
        let sound = small("other_type")?.expecting(Unspecified, MimeMismatch, detail);
        let detail = "It is damaged, under a declared type that a validator may not look into.";
        let broken = small("other_type_zeroed")?.damaged("zero-head").expecting(Reject, MimeMismatch, detail);
        Ok(vec![(script, self.first.mime), (sound, "text/html"), (broken, FOREIGN.mime)])
    }

    fn bulk(&self, chosen: &Chosen) -> Result<Option<Target>, Message> {
        let count = chosen.text("bulk").trim().parse().ok().filter(|count| *count <= MOST_BULK);
        let count = count.ok_or(message! { (Flag::Bulk) " takes a number from 0 to {MOST_BULK}" })?;
        let target = self.small("bulk", "bulk", self.first)?.accepted("It is one of many sound files.");
        Ok((count > 0).then_some(Target { count: Some(count), name: None, ..target }))
    }
}
