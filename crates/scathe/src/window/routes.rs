//! What each address does, for a request that has passed the gate.

use std::path::PathBuf;

use hyper::Method;
use scathe_engine::report::html::with_replay_buttons;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::command::Proposal;
use super::gate::Admission;
use super::reply::{self, Refusal, Reply};
use super::{Shared, assets, catalogue, evidence, listing, recipes};

pub fn answer(shared: &Shared, method: &Method, admission: Admission, body: &[u8]) -> Result<Reply, Refusal> {
    let Shared { definition, gate, home, slots, glances } = shared;
    let route = match admission {
        Admission::Page => return Ok(assets::page(gate.token())),
        Admission::Ticket => return Ok(reply::redirect(gate.address())),
        Admission::Route(route) => route,
    };
    let slots_of = |kind: &str| if kind == "runs" { slots } else { glances };
    let answer = match (method.as_str(), &route.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["catalogue"]) => catalogue::describe(definition, home),
        ("GET", ["listing"]) => listing::describe(home, slots.anchors()),
        ("GET", ["runs"]) => slots.running(),
        ("POST", ["command"]) => read::<Proposal>(body)?.describe(definition, home),
        ("POST", ["evidence"]) => {
            json!(evidence::look(&read::<PathBuf>(body)?, &|folder| slots.writing(folder)))
        }
        ("POST", [kind @ ("runs" | "glances"), slot]) => {
            slots_of(kind).start(slot, read::<Proposal>(body)?.approve(definition, home)?)?.describe()
        }
        ("GET", [kind @ ("runs" | "glances"), slot]) => {
            json!(slots_of(kind).get(slot).map(|run| run.describe()))
        }
        ("DELETE", [kind @ ("runs" | "glances"), slot]) => {
            json!(slots_of(kind).get(slot).map(|run| run.stop()))
        }
        ("GET", [kind @ ("runs" | "glances"), slot, "report"]) => {
            let run = slots_of(kind).get(slot).ok_or_else(Refusal::not_found)?;
            let window = format!("/?token={}", gate.token());
            return Ok(reply::report(with_replay_buttons(&run.stdout(), &window)));
        }
        ("POST", ["recipe", "of-command"]) => recipes::save_command(definition, home, read(body)?)?,
        ("POST", ["recipe", "values"]) => recipes::values(Some(&read::<Proposal>(body)?.recipe(definition)?)),
        ("POST", ["recipe", "load"]) => recipes::load(home, &read::<String>(body)?)?,
        ("POST", ["recipe", "save"]) => recipes::save(home, &read(body)?)?,
        ("GET", _) => return assets::find(&route).ok_or_else(Refusal::not_found),
        _ => return Err(Refusal::not_found()),
    };
    Ok(reply::json(&answer))
}

fn read<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body)
        .map_err(|error| Refusal::invalid(format!("the request is malformed: {error}")))
}
