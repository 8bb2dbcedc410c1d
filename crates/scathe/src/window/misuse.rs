//! Why clap refused a form's command, with the arguments as parts that the page can link to their fields.

use std::error::Error as _;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Command, Error};
use scathe_text::{Flag, Mention, Message, message};

/// Explains why clap refused `words`, for the mistakes that a form can make.
pub fn explain(mut root: Command, error: &Error, words: &[String]) -> Message {
    root.build();
    let mut command = &root;
    for word in words {
        let Some(inner) = command.find_subcommand(word) else { break };
        command = inner;
    }

    let fields = |kind| Message::join(context(error, kind).iter().map(|shown| field(command, shown)), ", ");
    let (wrong, other) = (fields(ContextKind::InvalidArg), fields(ContextKind::PriorArg));
    let value = context(error, ContextKind::InvalidValue).concat();
    match error.kind() {
        ErrorKind::ArgumentConflict if !other.is_empty() && other != wrong => message! {
            "the argument " (wrong) " cannot be used with " (other)
        },
        ErrorKind::MissingRequiredArgument => message! { "this also needs " (wrong) },
        ErrorKind::ValueValidation if let Some(why) = error.source() => message! {
            "invalid value '{value}' for " (wrong) ": {why}"
        },
        ErrorKind::InvalidValue if let choices @ [_, ..] = context(error, ContextKind::ValidValue) => {
            message! { "invalid value '{value}' for " (wrong) "; choose from " (choices.join(", ")) }
        }
        _ => in_claps_words(error),
    }
}

/// The first paragraph of clap's message. The rest is about `--help`.
pub fn in_claps_words(error: &Error) -> Message {
    let text = error.render().to_string();
    text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().into()
}

fn context(error: &Error, kind: ContextKind) -> &[String] {
    match error.get(kind) {
        Some(ContextValue::String(one)) => std::slice::from_ref(one),
        Some(ContextValue::Strings(several)) => several,
        _ => &[],
    }
}

/// Finds the argument that clap shows as `shown`, such as `--cases <N>`.
fn field(command: &Command, shown: &str) -> Message {
    // A positional argument stands in other brackets when it is missing.
    let bare = |usage: &str| usage.replace(['[', ']', '<', '>'], "");
    let found = command.get_arguments().find(|argument| bare(&argument.to_string()) == bare(shown));
    let Some(argument) = found else { return shown.into() };
    // The page finds a field without a flag by its id.
    let name = argument.get_long().map_or(argument.get_id().to_string(), |long| format!("--{long}"));
    let mention = Mention { name, ..Mention::default() };
    if argument.get_id() == "dirs" && command.get_name() == "compare" {
        return message! { (mention) ", or " (Flag::Run) };
    }
    mention.into()
}
