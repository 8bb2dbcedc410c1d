//! A block that uses every element of the HTML standard. It runs nothing and fetches nothing.

use base64::Engine;

use super::HTML;
use crate::formats::{Error, Request, find};

/// The elements that only a head holds, besides those that every page has.
pub(super) const IN_HEAD: &str =
    r#"<base target="_self"><link rel="icon" href="data:,"><style>main{display:block}</style>"#;

const INPUTS: &str = "button checkbox color date datetime-local email file hidden image month number password \
                      radio range reset search submit tel text time url week";

pub(super) fn catalogue() -> Result<String, Error> {
    let inputs: String = INPUTS.split(' ').map(input).collect();
    let block = include_str!("catalogue.html").replace("{inputs}", &inputs);
    Ok(block.replace("{png}", &data_url("png", 70)?).replace("{wav}", &data_url("wav", 444)?))
}

fn input(kind: &str) -> String {
    let extra = match kind {
        "image" => r#" src="{png}" alt="Send""#,
        "button" => r#" value="Press""#,
        _ => "",
    };
    format!("<input type=\"{kind}\" name=\"{kind}\"{extra}>\n")
}

fn data_url(format: &str, size: u64) -> Result<String, Error> {
    let format = find(format)?;
    let mut bytes = Vec::new();
    let plan = format.plan(&Request { size, ..Request::default() })?;
    plan.write_to(&mut bytes).map_err(|error| HTML.encoder_failed(error))?;
    Ok(format!("data:{};base64,{}", format.mime, base64::engine::general_purpose::STANDARD.encode(bytes)))
}
