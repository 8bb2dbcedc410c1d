//! What each address does, for a request that has passed the gate.

use hyper::Method;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::command::Command;
use super::gate::Entry;
use super::reply::{self, Refusal, Reply};
use super::{Shared, assets, catalogue, listing, recipes};

pub fn answer(shared: &Shared, method: &Method, entry: Entry, body: &[u8]) -> Result<Reply, Refusal> {
    let Shared { gate, home, slots } = shared;
    let route = match entry {
        Entry::Page => return Ok(assets::page(gate.token())),
        Entry::Ticket => return Ok(reply::redirect(gate.address())),
        Entry::Route(route) => route,
    };
    let answer = match (method.as_str(), &route.split('/').collect::<Vec<_>>()[..]) {
        ("GET", ["catalogue"]) => catalogue::describe(home),
        ("GET", ["listing"]) => listing::describe(home),
        ("POST", ["command"]) => {
            let command: Command = read(body)?;
            json!({"line": command.line(), "problem": command.approve(home).err().map(|refusal| refusal.message)})
        }
        ("POST", ["runs", slot]) => slots.start(slot, read::<Command>(body)?.approve(home)?)?.describe(),
        ("GET", ["runs", slot]) => json!(slots.get(slot).map(|run| run.describe())),
        ("DELETE", ["runs", slot]) => json!(slots.get(slot).map(|run| run.stop())),
        ("GET", ["runs", slot, "report"]) => {
            return slots.get(slot).map(|run| reply::report(run.stdout())).ok_or_else(Refusal::not_found);
        }
        ("POST", ["recipe", "of-command"]) => json!(recipes::of_command(&read(body)?)?),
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
