//! Reads where pydantic, `jsonschema`, zod and ajv say that a value is wrong, from the errors as they print them.

use std::sync::LazyLock;

use regex::Regex;

/// A way in which a library writes an error.
struct Dialect {
    library: &'static str,
    /// Captures the `path` of each error.
    path: Regex,
    /// Captures its `code`, in the same order, if it has one.
    code: Option<Regex>,
}

/// The library, and then the expressions of [`Dialect`].
const DIALECTS: [[&str; 3]; 7] = [
    // str(error): the path on a line of its own, or none for the whole value.
    [
        "pydantic",
        r"(?m)^(?:.*validation errors? for .*|(?<path>\S.*))\n  \S.* \[type=",
        r"(?m)^  \S.* \[type=(?<code>\w+)",
    ],
    // error.errors(), as JSON or as Python prints it.
    [
        "pydantic",
        r#"['"]loc['"]: ?(?:\{"[^"]*": )?[(\[](?<path>(?:"[^"]*"|[^)\]])*)"#,
        r#"['"]type['"]: ?['"](?<code>\w+)"#,
    ],
    ["jsonschema", r"(?m)^On instance(?<path>.*):$", r"(?m)^Failed validating '(?<code>\w+)'"],
    [
        "ajv",
        r#"(?:instancePath|dataPath)"?: ?(?:"(?<path>[^"]*)"|'(?<quoted>[^']*)')"#,
        r#"keyword"?: ?['"](?<code>\w+)"#,
    ],
    ["zod", r#"\bpath"?: ?\[(?<path>[^\]{]*)\]"#, r#"\bcode"?: ?['"](?<code>\w+)"#],
    // z.prettifyError(error)
    ["zod", r"(?m)^(?:\w*Error: )?✖ .*(?:\n  → at (?<path>.*))?", ""],
    // ajv.errorsText()
    ["ajv", r"(?m)(?:^|: |, )data(?<path>\S*) (?:must|should) ", ""],
];

static COMPILED: LazyLock<Vec<Dialect>> = LazyLock::new(|| {
    let compile = |[library, path, code]: [&'static str; 3]| {
        Some(Dialect {
            library,
            path: Regex::new(path).ok()?,
            code: if code.is_empty() { None } else { Regex::new(code).ok() },
        })
    };
    DIALECTS.into_iter().filter_map(compile).collect()
});

/// The errors in what a validator printed, each as `library/code/path`.
pub(super) fn violations(printed: &str) -> Vec<String> {
    COMPILED.iter().map(|dialect| dialect.read(printed)).find(|found| !found.is_empty()).unwrap_or_default()
}

impl Dialect {
    fn read(&self, printed: &str) -> Vec<String> {
        let mut codes = self
            .code
            .iter()
            .flat_map(|code| code.captures_iter(printed))
            .map(|found| found["code"].to_owned());
        let violation = |found: regex::Captures| {
            let path = found.name("path").or(found.name("quoted")).map_or("", |path| path.as_str());
            let steps =
                path.split(|mark| ",./[]'\"`".contains(mark)).map(str::trim).filter(|step| !step.is_empty());
            let code = codes.next().unwrap_or_else(|| "invalid".into());
            format!("{}/{code}/{}", self.library, steps.collect::<Vec<_>>().join("."))
        };
        self.path.captures_iter(printed).map(violation).collect()
    }
}

/// Whether a validator's complaint is that of Python's, JavaScript's or pydantic's JSON parser.
pub(super) fn is_of_a_parser(printed: &str) -> bool {
    let is_parsers = |line: &str| {
        line.contains("JSONDecodeError: ")
            || line.contains("[type=json_invalid,")
            || (line.starts_with("SyntaxError: ") && printed.contains(" JSON"))
    };
    printed.lines().any(is_parsers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_library_is_read_as_it_prints() {
        assert_eq!(COMPILED.len(), DIALECTS.len());
        for (printed, expected) in [
            (
                "2 validation errors for A\nitems.0.n\n  Field required [type=missing, input_value={}]\n    For further \
                 information\nb\n  Too long [type=too_long, input_value=[]]",
                "pydantic/missing/items.0.n pydantic/too_long/b",
            ),
            (
                "E: 1 validation error for A\n  Not an object [type=model_type, input_value=7]",
                "pydantic/model_type/",
            ),
            ("[{'type': 'missing', 'loc': ('a', 0), 'msg': 'x'}]", "pydantic/missing/a.0"),
            (
                "Failed validating 'minimum' in schema:\n    {}\n\nOn instance['a b'][1]:\n    0",
                "jsonschema/minimum/a b.1",
            ),
            ("[\n  {\n    instancePath: '/a/0',\n    keyword: 'type'\n  }\n]", "ajv/type/a.0"),
            (
                "Error: data/a/0 must be string, data must have required property 'b'",
                "ajv/invalid/a.0 ajv/invalid/",
            ),
            (
                "ZodError: [\n {\n \"code\": \"too_small\",\n \"path\": [\n \"a\",\n 0\n ]\n }\n]",
                "zod/too_small/a.0",
            ),
            ("✖ Too small\n  → at a[0].b\n✖ Unrecognized key", "zod/invalid/a.0.b zod/invalid/"),
            ("ValueError: the total is wrong", ""),
        ] {
            assert_eq!(violations(printed).join(" "), expected, "{printed}");
        }
    }
}
