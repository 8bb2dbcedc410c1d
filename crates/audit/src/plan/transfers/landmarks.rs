//! The cases of each kind that every plan should have, the most telling first.
//!
//! Most fire once. A few fire three times or more, for a client that gives up quietly after its tries, or that throws its
//! first reply away. None fires always, since a sound client may try for ever.

use scathe_damage::{Damage, Effect, Spec};
use scathe_engine::Result;

use super::places::Places;

pub fn landmarks(kind: &'static Damage, file: &Places) -> Result<Vec<Spec>> {
    let [first, middle, last] = file.ends();
    let at = |at: u64, rest: &str| format!("at={at},{rest}");
    let mut settings: Vec<String> = match kind.effect {
        Effect::CutBody => vec![
            at(middle, "connection=close"),
            at(middle, "framing=chunked,connection=close"),
            at(middle, "by=reset"),
            at(middle, ""),
            at(middle, "framing=chunked"),
            at(middle, "times=thrice"),
            at(last, ""),
            at(first, ""),
            at(middle, "times=often"),
            // A client may fetch the file again, by other code.
            at(middle, "after=1"),
            at(middle, "framing=inside-chunk"),
            at(middle, "framing=inside-chunk,connection=close"),
            at(middle, "framing=chunked,by=reset"),
            at(middle, "by=reset,connection=close"),
            at(middle, "framing=chunked,by=reset,connection=close"),
            at(last, "framing=chunked,connection=close"),
            at(first, "framing=chunked"),
            at(middle, "framing=chunked,connection=close,times=thrice"),
        ],
        Effect::CutEncoding => vec![
            at(middle, ""),
            at(middle, "encoding=zstd"),
            at(last, ""),
            at(last, "encoding=zstd"),
            at(first, ""),
            at(middle, "times=thrice"),
        ],
        Effect::ErrorStatus => {
            let anywhere = [
                "status=503",
                "status=404",
                "status=429",
                "status=none",
                "status=500",
                "times=thrice",
                "method=head",
                "status=403",
            ];
            let again = [
                "times=often",
                "after=1",
                "after=2",
                "status=401",
                "status=502",
                "status=504",
                "status=none,times=thrice",
            ];
            // A client that reads by ranges asks for these bytes later.
            anywhere
                .into_iter()
                .chain(again)
                .map(String::from)
                .chain([at(middle, ""), at(last, "")])
                .collect()
        }
        Effect::BadResume if middle == 0 => Vec::new(),
        Effect::BadResume => {
            let mut ways = [
                "changed",
                "ignored",
                "earlier",
                "later",
                "ignored,cut=no",
                "earlier,cut=no",
                "later,cut=no",
                "changed,cut=no",
                "refused",
                "shorter",
                "shifted",
                "shorter,cut=no",
                "shifted,cut=no",
                // A client may take care only the first time that it resumes.
                "changed,cuts=2",
                "ignored,cuts=2",
            ];
            // A client that fetches ranges meets those with no cut, even if it stops at one.
            ways.sort_by_key(|way| file.is_range && !way.ends_with("cut=no"));
            ways.map(|then| at(middle, &format!("then={then}"))).into()
        }
        Effect::SplitBody => {
            let mut settings: Vec<_> = file.splits.iter().map(|&split| at(split, "")).collect();
            let first_split = file.splits.first().copied().unwrap_or(middle);
            settings.insert(settings.len().min(1), at(middle, "framing=length"));
            settings.extend([at(first_split, "framing=length"), at(first, "bytes=256"), at(last, "")]);
            settings
        }
        Effect::Rerun => vec![
            at(middle, ""),
            at(middle, "first=error"),
            at(middle, "first=missing"),
            at(first, ""),
            at(last, ""),
            at(middle, "times=thrice"),
            at(middle, "first=error,times=thrice"),
        ],
        Effect::CutHead => (1..=8).map(|lines| format!("lines={lines}")).collect(),
        Effect::Redirect => {
            let anywhere =
                ["status=302", "status=307", "status=301", "status=308", "times=thrice", "after=1"];
            anywhere.into_iter().map(String::from).chain([at(middle, ""), at(last, "")]).collect()
        }
        Effect::Stall => vec![at(middle, ""), at(first, ""), at(last, "")],
        _ => {
            let Some(stream) = &file.stream else { return Ok(Vec::new()) };
            let ends = &stream.early_ends;
            let Some(&halfway) = ends.get(ends.len() / 2) else { return Ok(Vec::new()) };
            let most = if kind.effect == Effect::EndEarly { 8 } else { 3 };
            let spread = ends.iter().rev().step_by(ends.len().div_ceil(most)).chain(ends.first());
            let mut settings = vec![at(halfway, "")];
            if kind.effect == Effect::EndEarly {
                settings.extend(stream.seeming_ends.iter().map(|&end| at(end, "")));
            } else if stream.has_failure_event {
                settings.push(at(halfway, "event=failed"));
            }
            settings.extend(spread.map(|&end| at(end, "")));
            settings.push(at(halfway, "times=thrice"));
            settings
        }
    };
    if kind.effect != Effect::SplitBody {
        let later = at_later_requests(&settings, file.fetches);
        settings.splice(settings.len().min(1)..settings.len().min(1), later);
    }
    let specs = settings.iter().map(|settings| Spec::parse_any(&format!("{}:{settings}", kind.name)));
    Ok(specs.collect::<std::result::Result<_, _>>()?)
}

/// A client may ask for other things first, such as a list of models, and each gets the file. So the most telling
/// settings are also aimed at the last of its `fetches`, and at some before that.
fn at_later_requests(settings: &[String], fetches: u64) -> Vec<String> {
    let last = fetches.saturating_sub(1).min(1000);
    let mut aims = vec![(0, last), (1, last), (0, last.saturating_sub(1)), (0, last / 2), (0, last.min(1))];
    aims.retain(|&(_, after)| after > 0);
    let aimed = |(index, after): (usize, u64)| Some(format!("after={after},{}", settings.get(index)?));
    aims.into_iter().filter_map(aimed).collect()
}
