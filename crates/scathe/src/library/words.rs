//! Messages in the library's words: a method of [`Audit`](crate::Audit) where a terminal names a flag.

use scathe_text::{Flag, Mention, Message, message};

const METHODS: [(Flag, &str); 13] = [
    (Flag::Cases, ".cases(..)"),
    (Flag::Every, ".every(..)"),
    (Flag::Http, ".http()"),
    (Flag::Jobs, ".jobs(..)"),
    (Flag::Kinds, ".kinds(..)"),
    (Flag::Memory, ".memory(..)"),
    (Flag::NoSnapshot, ".no_snapshot()"),
    (Flag::Out, ".out(..)"),
    (Flag::PartialOutput, ".partial_output()"),
    (Flag::Regions, ".regions(..)"),
    (Flag::Seed, ".seed(..)"),
    (Flag::Timeout, ".timeout(..)"),
    (Flag::Truth, ".truth(..)"),
];

/// Names the method for each flag that has one, and says of the others that only the command line has them.
pub fn for_the_library(message: &Message) -> Message {
    message.reword_flags(|mention| match method(mention) {
        Some(method) => {
            let verb = match &mention.verb {
                Some(verb) if verb.starts_with(char::is_uppercase) => "Call ",
                Some(_) => "call ",
                None => "",
            };
            message! { (verb) [(method)] }
        }
        None => message! { (mention.opening()) [(mention.typed())] " (on the command line)" },
    })
}

fn method(mention: &Mention) -> Option<&'static str> {
    if *mention == Flag::Every.value("bit") {
        return Some(".every(Every::Bit)");
    }
    METHODS.into_iter().find(|(flag, _)| flag.to_string() == mention.name).map(|(_, method)| method)
}

#[cfg(test)]
mod tests {
    use scathe_text::ask;

    use super::*;

    #[test]
    fn a_flag_becomes_its_method_or_is_left_to_the_command_line() {
        let ignore = ask("pass", Flag::Ignore.placeholder("REGEX"));
        let advice = message! {
            (ask("Pass", Flag::PartialOutput)) ", raise " (Flag::Timeout) " or " (ignore)
        };
        assert_eq!(
            for_the_library(&advice).to_string(),
            "Call `.partial_output()`, raise `.timeout(..)` or pass `--ignore REGEX` (on the command line)"
        );
    }
}
