//! Runs a flow's requests.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use regex::Regex;
use scathe_evidence::check::{Endpoint, Facts, FlowOutline, Stored};
use scathe_process::{Echoes, ProcessError};
use serde_json::Value;
use url::Origin;

use super::cookies::Cookies;
use super::request::is_whole_url;
use super::values::{self, Values};
use super::{Content, Flow, Step, fetched};
use crate::http::address::{Address, origins_of};
use crate::http::client::{Client, LONGEST_BODY, Received};
use crate::http::{Exchange, Offer, Secrets, message, secrets};
use crate::server::Reading;

const STORED_NAME: &str = "stored_name";
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// One session with a server. It logs in before its first upload.
pub struct FlowExecutor {
    client: Client,
    flow: Arc<Flow>,
    base: String,
    base_origin: Origin,
    /// The origins that may be contacted.
    allowed: HashSet<Origin>,
    timeout: Duration,
    cookies: Cookies,
    /// What the login saved, once it has run.
    session: Option<BTreeMap<String, Value>>,
    /// What the login saved, and what was saved for the current file.
    saved: BTreeMap<String, Value>,
    /// The whole URL of each saved value that is a relative `Location`.
    locations: BTreeMap<String, String>,
    /// Where the latest request went.
    latest: Option<Address>,
}

impl FlowExecutor {
    /// The flow comes from `secrets`, and must be the one that was planned. Nothing is sent yet.
    pub fn new(
        endpoint: &Endpoint,
        planned: &FlowOutline,
        secrets: &Secrets,
        stop: Arc<AtomicBool>,
    ) -> Result<Self, ProcessError> {
        let flow = secrets.flow().map_err(ProcessError::Start)?;
        if flow.outline() != *planned {
            return Err(ProcessError::Start(
                "this flow has other requests than the one that was planned".into(),
            ));
        }
        let base = endpoint.url.clone();
        let base_origin = message::check_url(&base, &base).map_err(ProcessError::Start)?.origin();
        let written = flow.steps().map(|(.., step)| &step.url).filter(|url| is_whole_url(url));
        let mut allowed: HashSet<_> = written.chain(&flow.hosts).flat_map(|url| origins_of(url)).collect();
        allowed.insert(base_origin.clone());
        let timeout = Duration::from_millis(endpoint.timeout_ms);
        Ok(Self {
            client: Client::new(timeout, true, stop),
            flow,
            base,
            base_origin,
            allowed,
            timeout,
            cookies: Cookies::default(),
            session: None,
            saved: BTreeMap::new(),
            locations: BTreeMap::new(),
            latest: None,
        })
    }

    /// Runs the requests of `upload` for as long as each response is an acceptance.
    pub(crate) fn upload(&mut self, file: Offer, reading: &Reading) -> Result<Exchange, ProcessError> {
        if let Some(failed) = self.log_in(file)? {
            return Ok(failed);
        }
        self.saved = self.session.clone().unwrap_or_default();
        let flow = self.flow.clone();
        let mut last = None;
        let mut is_about_file = false;
        let mut is_sent = false;
        for (number, step) in (1..).zip(&flow.upload) {
            let received = self.poll(step, file)?;
            let missing = self.save(step, &received);
            let mut exchange = Exchange::from(&received);
            is_about_file |= step.mentions_file(&flow.headers);
            is_sent |= step.sends_file();
            // A request for a token or an address has done its work if it gave one, whatever the upload's status is.
            let has_prepared = !is_sent && missing.is_none() && reading.is_plain_success(&exchange);
            let goes_on = reading.is_acceptance(&exchange)
                || (has_prepared && !step.save.is_empty())
                || (!is_about_file && matches!(received.response.facts, Facts::Status(200..300)));
            // A job that cannot be found says nothing about the file.
            let is_lost = step.bodies() == 0 && matches!(received.response.facts, Facts::Status(404 | 405));
            let trouble = match missing {
                _ if is_pending(step, &received) => Some("was still pending at --timeout".to_owned()),
                _ if is_lost => Some("found nothing at its URL".to_owned()),
                _ if !goes_on && !is_about_file => Some("failed before the file was mentioned".to_owned()),
                // A refusal need not hold the values that the next request would have used.
                _ if !goes_on => None,
                missing => missing,
            };
            exchange.unfinished = trouble.map(|why| format!("request {number} of `upload` {why}"));
            if !goes_on || exchange.unfinished.is_some() {
                return Ok(exchange);
            }
            last = Some(exchange);
        }
        last.ok_or_else(|| ProcessError::Start("the flow has no request under `upload`".into()))
    }

    /// Looks at the file that was just accepted. `None` if the flow has no way to.
    pub fn fetch(&mut self, file: Offer) -> Result<Option<Stored>, ProcessError> {
        let flow = self.flow.clone();
        let mut stored = Stored::default();
        for (number, step) in (1..).zip(&flow.fetch) {
            let received = self.poll(step, file)?;
            let trouble = match received.response.facts {
                Facts::Status(200..300) if !is_pending(step, &received) => self.save(step, &received),
                facts => Some(format!("gave {facts}")),
            };
            if let Some(why) = trouble {
                stored.failure = Some(format!("request {number} of `fetch` {why}"));
                break;
            } else if step.content.is_some() {
                let unread = |error| ProcessError::Start(format!("cannot read {:?}: {error}", file.name));
                fetched::compare(file, &received, &mut stored).map_err(unread)?;
                let is_converted = step.content == Some(Content::Converted)
                    && stored.same_bytes == Some(false)
                    && stored.runs_script != Some(true);
                if is_converted && let Some(other) = fetched::stand_in(file, &received) {
                    let failure = format!("request {number} of `fetch` gave {other} in place of the file");
                    stored = Stored { failure: Some(failure), ..Stored::default() };
                    break;
                }
            }
        }
        stored.name = self.saved.get(STORED_NAME).map(values::as_text);
        Ok(if stored == Stored::default() { None } else { Some(stored) })
    }

    /// Returns the forms in which anything that the flow sends or has been given may come back.
    pub fn echoes(&self) -> Result<Echoes, ProcessError> {
        let mut withheld: Vec<String> = self.cookies.values().map(String::from).collect();
        let saved = self.saved.iter().filter(|(name, _)| *name != STORED_NAME);
        withheld.extend(saved.map(|(_, value)| values::as_text(value)));
        for (.., step) in self.flow.steps() {
            let headers = self.flow.headers.iter().chain(&step.headers);
            let mut texts = step.body_texts();
            texts.extend(
                headers.filter(|(name, _)| !secrets::is_harmless(name)).map(|(_, text)| text.as_str()),
            );
            texts.extend(step.url.split_once('?').map(|(_, query)| query));
            withheld.extend(texts.iter().flat_map(|text| values::literals(text)).map(String::from));
            let names = texts.into_iter().chain([step.url.as_str()]).flat_map(values::placeholders);
            withheld.extend(names.filter_map(|name| std::env::var(name.strip_prefix("env:")?).ok()));
        }
        Echoes::in_messages(withheld.iter().map(String::as_bytes))
    }

    /// Logs in unless that is done. Returns the response at which the login failed, if it did.
    fn log_in(&mut self, file: Offer) -> Result<Option<Exchange>, ProcessError> {
        if self.session.is_some() {
            return Ok(None);
        }
        let flow = self.flow.clone();
        for (number, step) in (1..).zip(&flow.login) {
            let received = self.poll(step, file)?;
            let trouble = match received.response.facts {
                Facts::Status(200..400) => self.save(step, &received),
                _ => Some("failed".to_owned()),
            };
            if let Some(why) = trouble {
                let mut exchange = Exchange::from(&received);
                exchange.unfinished = Some(format!("request {number} of `login` {why}"));
                if received.digest.is_some() {
                    // The body may hold a token that the flow failed to save, and so cannot mask.
                    exchange.response.text.clear();
                }
                return Ok(Some(exchange));
            }
        }
        self.session = Some(self.saved.clone());
        Ok(None)
    }

    /// Saves the values that the response has. If it lacks some, returns a phrase that names the first.
    fn save(&mut self, step: &Step, received: &Received) -> Option<String> {
        let mut missing = None;
        for (name, save) in &step.save {
            match save.find(received) {
                Some(value) => {
                    self.locations.remove(name);
                    if save.is_location()
                        && let Some(reference) = value.as_str().filter(|url| !is_whole_url(url))
                        && let Some(whole) =
                            self.latest.as_ref().and_then(|address| address.resolve(reference))
                    {
                        self.locations.insert(name.clone(), whole);
                    }
                    self.saved.insert(name.clone(), value);
                }
                None => missing = missing.or(Some(format!("gave no value for `{name}`"))),
            }
        }
        missing
    }

    /// Sends a request, and again for as long as its response is pending and the timeout allows.
    fn poll(&mut self, step: &Step, file: Offer) -> Result<Received, ProcessError> {
        let start = Instant::now();
        let mut pause = FIRST_PAUSE;
        loop {
            let received = self.send(step, file)?;
            let wait = received.response.retry_after.unwrap_or_default().max(pause);
            if !is_pending(step, &received) || start.elapsed().saturating_add(wait) > self.timeout {
                return Ok(received);
            }
            self.client.pause(wait)?;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    fn send(&mut self, step: &Step, file: Offer) -> Result<Received, ProcessError> {
        let stopped = |why| ProcessError::Start(format!("a request of the flow cannot be sent: {why}"));
        let values = Values {
            file,
            saved: &self.saved,
            locations: &self.locations,
            cookies: &self.cookies,
            origin: &self.base_origin,
        };
        let address = step.address(&self.base, &values).map_err(stopped)?;
        if !self.allowed.contains(&address.origin()) {
            let host = address.host_and_port();
            let why = format!(
                "it leads to {host:?}, which the flow does not name; if that is right, add it to `hosts`"
            );
            return Err(stopped(why));
        }
        // The flow's own headers may be credentials, and may need what the login saves.
        let takes_shared = self.session.is_some() && address.origin() == self.base_origin;
        let shared = takes_shared.then_some(&self.flow.headers);
        let request = step.prepare(&address, shared, &values).map_err(stopped)?;
        // One byte more shows a stored file that has grown.
        let most =
            if step.content.is_some() { LONGEST_BODY.max(file.content.len() + 1) } else { LONGEST_BODY };
        let received = self.client.patiently(|| {
            let mut body = request.body(file);
            self.client.send(request.head(), body.as_mut().map(|body| body as &mut dyn Read), most)
        })?;
        self.cookies.store(&address, &received.headers);
        self.latest = Some(address);
        Ok(received)
    }
}

fn is_pending(step: &Step, received: &Received) -> bool {
    let Some(pattern) = &step.poll_while else { return false };
    received.response.facts == Facts::Status(202)
        || Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(&received.response.text))
}
