//! Finds what is wrong with a flow before anything is sent.

use std::collections::BTreeSet;

use regex::Regex;
use ureq::http::{HeaderName, Method};

use super::values::{FILE, OF_THE_FILE, placeholders};
use super::{Flow, Step};

impl Flow {
    pub(super) fn check(&self) -> Result<(), String> {
        if let Some(version) = self.version.filter(|version| *version != 1) {
            return Err(format!("its version is {version}, and this scathe reads 1; upgrade scathe"));
        } else if !self.upload.iter().any(Step::sends_file) {
            return Err("no request of `upload` sends the file; put {file} or {base64} in a body".into());
        }
        let mut known = BTreeSet::new();
        for (stage, number, step) in self.steps() {
            let mut headers = Vec::from_iter(&step.headers);
            if stage != "login" {
                known.extend(OF_THE_FILE);
                headers.extend(&self.headers);
            }
            step.check(stage, &headers, &known)
                .map_err(|why| format!("request {number} of `{stage}`: {why}"))?;
            known.extend(step.save.keys().map(String::as_str));
        }
        Ok(())
    }
}

impl Step {
    /// Checks one request. `known` are the placeholders that have a value by then.
    fn check(
        &self,
        stage: &str,
        headers: &[(&String, &String)],
        known: &BTreeSet<&str>,
    ) -> Result<(), String> {
        self.check_body(stage)?;
        if has_login(&self.url) {
            return Err("evidence would hold the login in its URL; send an Authorization header".into());
        } else if Method::try_from(self.method().as_str()).is_err() {
            return Err("its method must be one word".into());
        }
        if let Some(pattern) = &self.poll_while {
            Regex::new(pattern)
                .map_err(|error| format!("`poll_while` needs a regular expression:\n{error}"))?;
        }
        for (name, _) in headers {
            let header = HeaderName::try_from(*name).map_err(|_| format!("{name:?} is no header's name"))?;
            if header == "content-length" || header == "transfer-encoding" {
                return Err(format!("{header} follows from the body; leave it out"));
            }
        }
        if let Some(name) =
            self.save.keys().find(|name| OF_THE_FILE.contains(&name.as_str()) || *name == "file")
        {
            return Err(format!("{{{name}}} belongs to the file; save the value under another name"));
        }

        // `{file}` may stand only as a whole body, or as a whole field of `multipart`.
        let mut texts = self.body_texts();
        if self.multipart.is_some() || self.body.is_some() {
            texts.retain(|text| *text != FILE);
        }
        texts.push(&self.url);
        texts.extend(headers.iter().map(|(_, value)| value.as_str()));
        texts.into_iter().flat_map(placeholders).try_for_each(|name| check_placeholder(name, known))
    }

    fn check_body(&self, stage: &str) -> Result<(), String> {
        let files = self.multipart.as_ref().map(|form| form.values().filter(|value| *value == FILE).count());
        if self.bodies() > 1 {
            return Err("give only one of `form`, `multipart`, `json` and `body`".into());
        } else if files.is_some_and(|files| files != 1) {
            return Err("exactly one field of `multipart` must be \"{file}\"".into());
        } else if self.fields.is_some() && self.multipart.is_none() {
            return Err("`fields` adds to `multipart`, which is missing".into());
        } else if self.content.is_some() && stage != "fetch" {
            return Err("`content` belongs to a request of `fetch`".into());
        } else if self.sends_file() && stage != "upload" {
            return Err("only a request of `upload` can send the file".into());
        }
        Ok(())
    }
}

/// Whether a URL has `user@` before its host. It may hold placeholders, so no URL parser can read it yet.
fn has_login(url: &str) -> bool {
    url.contains("://") && url.split('/').nth(2).is_some_and(|host| host.contains('@'))
}

fn check_placeholder(name: &str, known: &BTreeSet<&str>) -> Result<(), String> {
    match name.split_once(':') {
        Some(("env", variable)) if std::env::var(variable).is_err() => {
            Err(format!("the environment has no {variable}; set it"))
        }
        Some(("env" | "cookie", _)) => Ok(()),
        _ if known.contains(name) => Ok(()),
        _ if name == "file" => {
            Err("{file} is a whole `body` or field of `multipart`; in a text use {base64}".into())
        }
        _ => Err(format!("nothing has saved {{{name}}} by then; add it to an earlier request's `save`")),
    }
}
