//! The tables in docs/reference/formats.md say what the registry says.

use std::fs;

use scathe_generate::formats::{FORMATS, Request};

use crate::sandbox::repository;

#[track_caller]
fn assert_documented(table: &str) {
    let page = fs::read_to_string(repository().join("docs/reference/formats.md")).unwrap();
    assert!(
        page.contains(&format!("\n\n{table}\n")),
        "docs/reference/formats.md should have this table:\n{table}"
    );
}

#[test]
fn the_table_of_formats_is_the_registry() {
    let mut table =
        String::from("| format | content | smallest | largest | padding |\n|---|---|--:|--:|---|\n");
    for format in FORMATS {
        let sizes = format.sizes(&Request::default()).unwrap();
        let largest = match sizes.end().div_ceil(1 << 30) {
            1024 => "1 TiB".to_owned(),
            gibibytes => format!("{gibibytes} GiB"),
        };
        table += &format!(
            "| {} | {} | {} | {largest} | {} |\n",
            format.name,
            format.description,
            sizes.start(),
            format.padding
        );
    }
    assert_documented(&table);
}

#[test]
fn the_table_of_settings_is_the_registry() {
    let mut rows: Vec<(Vec<&str>, String)> = Vec::new();
    for format in FORMATS {
        for setting in format.settings {
            let default = setting.default.map(|value| value.to_string()).unwrap_or_default();
            let cells = format!("`{}` | {} | {default} | {}", setting.name, setting.kind, setting.help);
            match rows.iter_mut().find(|(_, known)| *known == cells) {
                Some((formats, _)) => formats.push(format.name),
                None => rows.push((vec![format.name], cells)),
            }
        }
    }
    let rows: String =
        rows.iter().map(|(formats, cells)| format!("| {} | {cells} |\n", formats.join(", "))).collect();
    assert_documented(&format!(
        "| formats | setting | values | default | meaning |\n|---|---|---|---|---|\n{rows}"
    ));
}
