//! A flow: the requests that it takes to log in, to upload a file, and to fetch it back.

mod browser;
mod check;
mod cookies;
mod executor;
mod fetched;
mod request;
mod save;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use scathe_evidence::check::FlowOutline;
use scathe_text::Escaped;
use schemars::JsonSchema;
use serde::Deserialize;

use self::save::Save;

pub use self::executor::FlowExecutor;

const LARGEST: u64 = 1 << 20;

/// The requests that it takes to upload a file. Any text in them may hold `{name}`, `{type}`, `{size}`, `{base64}`,
/// `{name_base64}`, `{type_base64}`, `{env:VARIABLE}`, `{cookie:NAME}`, or in braces the name of a value that an earlier request saved.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// The flow format: 1.
    version: Option<u32>,
    /// What a request's path follows, such as `http://localhost:8000`. `--url` replaces it.
    pub base: Option<String>,
    /// Further hosts that a saved URL may lead to, such as `localhost:9000`.
    #[serde(default)]
    hosts: Vec<String>,
    /// Headers for every request of `upload` and `fetch` that goes to the base's host.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Run before the first file. Their cookies and saved values serve all files.
    #[serde(default)]
    login: Vec<Step>,
    /// Run for each file. The first response that is no acceptance, or else the last, is the answer.
    upload: Vec<Step>,
    /// Run for each file that was accepted, to look at what was stored.
    #[serde(default)]
    fetch: Vec<Step>,
    /// As `--accept-status`.
    pub accept_status: Option<Statuses>,
    /// As `--refuse-if-body`.
    pub refuse_if_body: Option<String>,
    /// As `--accept-location`.
    pub accept_location: Option<String>,
    /// As `--refuse-if-location`.
    pub refuse_if_location: Option<String>,
}

/// Statuses, each such as `302`, `200-204` or `2xx`: one, a list, or a text with commas.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "`accept_status` takes a status such as 302, or a list such as [201, 302]")]
pub enum Statuses {
    /// A single status.
    Number(u16),
    /// Statuses or ranges, parted by commas.
    Text(String),
    /// Any of these.
    List(Vec<Statuses>),
}

impl Statuses {
    /// Returns each status or range, as `--accept-status` takes it.
    pub fn words(&self) -> Vec<String> {
        match self {
            Self::Number(status) => vec![status.to_string()],
            Self::Text(text) => text.split(',').map(String::from).collect(),
            Self::List(items) => items.iter().flat_map(Self::words).collect(),
        }
    }
}

/// One request. It has at most one of `form`, `multipart`, `json` and `body`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Step {
    /// A path after the base, a whole URL, or a saved one such as `{put_url}`.
    url: String,
    /// Default: POST with a body, GET without.
    method: Option<String>,
    /// Headers to add.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// A URL-encoded form.
    form: Option<BTreeMap<String, String>>,
    /// A form with the file, which is the field whose value is `{file}`.
    multipart: Option<BTreeMap<String, String>>,
    /// A saved JSON object, such as `{fields}`, whose entries are further fields of `multipart`.
    fields: Option<String>,
    /// A JSON body.
    json: Option<serde_json::Value>,
    /// The whole body: `{file}`, or a text.
    body: Option<String>,
    /// Repeats the request while its status is 202, or its body matches this pattern.
    poll_while: Option<String>,
    /// Values for later requests. The one called `stored_name` is judged as the name of the stored file.
    #[serde(default)]
    save: BTreeMap<String, Save>,
    /// In `fetch`: the response is the stored file.
    content: Option<Content>,
}

/// What a server may do to the bytes of a sound file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Content {
    /// The server keeps the bytes.
    Same,
    /// The server may convert the bytes.
    Converted,
}

impl Flow {
    /// Reads a file of YAML or JSON, and refuses one that could not run.
    pub fn load(path: &Path) -> Result<Self, String> {
        let unusable = |why| format!("cannot use {} as a flow: {why}", path.escaped());
        let flow = Self::read(path).map_err(unusable)?;
        flow.check().map_err(unusable)?;
        Ok(flow)
    }

    /// The environment variables that a flow file names, whether they are set or not.
    pub fn variables(path: &Path) -> Result<BTreeSet<String>, String> {
        let flow = Self::read(path)?;
        let mut texts: Vec<_> = flow.headers.values().map(String::as_str).collect();
        for (.., step) in flow.steps() {
            texts.extend(step.body_texts());
            texts.extend(step.headers.values().chain([&step.url]).map(String::as_str));
        }
        let names = texts.into_iter().flat_map(values::placeholders);
        Ok(names.filter_map(|name| name.strip_prefix("env:")).map(String::from).collect())
    }

    fn read(path: &Path) -> Result<Self, String> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(LARGEST + 1).read_to_end(&mut bytes));
        if read.map_err(|error| error.to_string())? as u64 > LARGEST {
            return Err("it is larger than 1 MB".into());
        }
        let text = scathe_text::decode(&bytes).map_err(|error| error.to_string())?;
        let read = |text: &str| Some(serde_saphyr::from_str::<serde_json::Value>(text).ok()?.to_string());
        if let Some(space) = scathe_text::MisplacedSpace::find(&text, read) {
            return Err(space.to_string());
        }
        let options = serde_saphyr::options! { strict_booleans: true };
        // A snippet could show a password.
        serde_saphyr::from_str_with_options(&text, options)
            .map_err(|error| error.without_snippet().to_string())
    }

    /// Returns the part of the flow that evidence may hold.
    pub fn outline(&self) -> FlowOutline {
        let mut requests = Vec::new();
        for (stage, _, step) in self.steps() {
            let path = step.url.split(['?', '#']).next().unwrap_or_default();
            requests.push(format!("{stage} {} {path}", step.method()));
        }
        let keeps_bytes = self.fetch.iter().any(|step| step.content == Some(Content::Same));
        FlowOutline { requests, keeps_bytes }
    }

    /// The method of the request that carries the file.
    pub fn method(&self) -> String {
        self.upload.iter().find(|step| step.sends_file()).map(Step::method).unwrap_or_default()
    }

    /// Each request with its stage, and its number there.
    fn steps(&self) -> impl Iterator<Item = (&'static str, usize, &Step)> {
        let stages = [("login", &self.login), ("upload", &self.upload), ("fetch", &self.fetch)];
        stages.into_iter().flat_map(|(stage, steps)| (1..).zip(steps).map(move |(n, step)| (stage, n, step)))
    }
}

impl Step {
    fn method(&self) -> String {
        self.method.as_deref().unwrap_or(if self.bodies() == 0 { "GET" } else { "POST" }).to_uppercase()
    }

    /// Returns how many of `form`, `multipart`, `json` and `body` are given.
    fn bodies(&self) -> usize {
        let given = [self.form.is_some(), self.multipart.is_some(), self.json.is_some(), self.body.is_some()];
        given.into_iter().filter(|given| *given).count()
    }

    fn sends_file(&self) -> bool {
        self.body_texts().iter().any(|text| *text == values::FILE || text.contains("{base64}"))
    }

    /// Whether the request tells the server anything about the file.
    fn mentions_file(&self, shared_headers: &BTreeMap<String, String>) -> bool {
        let mut texts = self.body_texts();
        texts.extend(
            self.headers.values().chain(shared_headers.values()).chain([&self.url]).map(String::as_str),
        );
        let mut names = texts.into_iter().flat_map(values::placeholders);
        names.any(|name| name == "file" || values::OF_THE_FILE.contains(&name))
    }

    /// Returns every text of the body in which placeholders are filled in.
    fn body_texts(&self) -> Vec<&str> {
        let forms = self.form.iter().chain(&self.multipart).flat_map(BTreeMap::values);
        let mut texts: Vec<_> = forms.chain(&self.body).chain(&self.fields).map(String::as_str).collect();
        let mut nodes = Vec::from_iter(&self.json);
        while let Some(node) = nodes.pop() {
            texts.extend(node.as_str());
            nodes.extend(node.as_array().into_iter().flatten());
            nodes.extend(node.as_object().into_iter().flat_map(serde_json::Map::values));
        }
        texts
    }
}
