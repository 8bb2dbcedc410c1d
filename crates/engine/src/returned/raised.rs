//! Tells an exception that refuses an input from one that shows a bug.

/// The class of an exception from Python, JavaScript or Java.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Raised {
    /// One that nobody raises to refuse an input, such as `KeyError`.
    Accident,
    /// `OSError` or `MemoryError`. These are mostly accidents, but Pillow refuses a picture by `OSError`.
    System,
    /// Any other, such as `ValueError`.
    Refusal,
}

const ACCIDENTS: &[&str] = &[
    "ArithmeticException",
    "ArrayIndexOutOfBoundsException",
    "AttributeError",
    "ClassCastException",
    "FileNotFoundError",
    "ImportError",
    "IndexError",
    "IndexOutOfBoundsException",
    "KeyError",
    "ModuleNotFoundError",
    "NameError",
    "NotImplementedError",
    "NullPointerException",
    "OverflowError",
    "PermissionError",
    "RecursionError",
    "ReferenceError",
    "StopIteration",
    "TypeError",
    "UnboundLocalError",
    "ZeroDivisionError",
];

/// Returns the last exception, which is a line of the form `Name: words`. A function may log one that it caught,
/// and then refuse.
pub fn raised(stderr: &str) -> Option<Raised> {
    stderr.lines().rev().find_map(|line| {
        let line = line.strip_prefix("Exception in thread \"main\" ").unwrap_or(line);
        let name = match line.split_once(": ") {
            Some((name, _)) => name,
            None if line.starts_with("java.") => line,
            None => return None,
        };
        if !name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter)) {
            return None;
        }
        match name.rsplit('.').next()? {
            "OSError" | "MemoryError" => Some(Raised::System),
            class if ACCIDENTS.contains(&class) => Some(Raised::Accident),
            class if class.starts_with(char::is_uppercase) => Some(Raised::Refusal),
            _ => None,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_is_known_by_the_name_that_begins_its_line() {
        use Raised::{Accident, Refusal, System};
        for (stderr, expected) in [
            ("KeyError: 'n'\nValueError: no n", Some(Refusal)),
            ("KeyError: 'n'\njson.decoder.JSONDecodeError: no n", Some(Refusal)),
            ("ValueError: no n\nKeyError: 'n'", Some(Accident)),
            ("Exception in thread \"main\" java.lang.NullPointerException\n\tat A.main", Some(Accident)),
            ("OSError: broken", Some(System)),
            ("  KeyError: 'n'\nnote: KeyError: 'n'\nTwo words: x\nKeyError", None),
        ] {
            assert_eq!(raised(stderr), expected, "{stderr}");
        }
    }
}
