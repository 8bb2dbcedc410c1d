//! Splits a JSON document, or what Python prints for a list or a dict, into its records.
//!
//! Its lines say nothing: one may hold all records, or only a field and a comma that the next record adds.

/// How many objects around a list of records are looked through.
const DEEPEST: usize = 4;

/// Returns the records, if the output is one such document. Each begins with the keys that lead to it.
pub fn records(output: &[u8]) -> Option<Vec<Vec<u8>>> {
    let document = output.trim_ascii();
    // A tuple is one row.
    if document.starts_with(b"(") {
        return None;
    }
    let mut records = Vec::new();
    for member in members(document)? {
        add(&mut records, b"", member, DEEPEST);
    }
    Some(records)
}

/// Adds a member, or its own members if those are all records, as in `"rows": [{...}, {...}]`.
fn add(records: &mut Vec<Vec<u8>>, keys: &[u8], member: &[u8], depth: usize) {
    if depth > 0
        && let Some((key, inner)) = with_members(member)
        && !key.is_empty()
        && !inner.is_empty()
        && inner.iter().all(|one| with_members(one).is_some())
    {
        for one in inner {
            add(records, &[keys, key].concat(), one, depth - 1);
        }
    } else {
        records.push([keys, member].concat());
    }
}

/// Returns what stands before a member's bracket, and the members within that.
fn with_members(member: &[u8]) -> Option<(&[u8], Vec<&[u8]>)> {
    let (at, _) = marks(member).find(|(_, mark)| b"[{(".contains(mark))?;
    Some((&member[..at], members(&member[at..])?))
}

/// Returns what stands between the commas of a text that is one pair of brackets.
fn members(text: &[u8]) -> Option<Vec<&[u8]>> {
    if !b"[{(".contains(text.first()?) {
        return None;
    }
    let (mut members, mut start, mut depth) = (Vec::new(), 1, 0_usize);
    for (at, mark) in marks(text) {
        match mark {
            b'[' | b'{' | b'(' => depth += 1,
            b']' | b'}' | b')' => depth -= 1,
            _ => {}
        }
        if depth == 0 || (depth == 1 && mark == b',') {
            members.push(text[start..at].trim_ascii());
            start = at + 1;
        }
        if depth == 0 {
            members.retain(|member| !member.is_empty());
            return (start == text.len()).then_some(members);
        }
    }
    None
}

/// The bytes outside quotes, each with its offset.
fn marks(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let (mut quote, mut is_escaped) = (None, false);
    text.iter().copied().enumerate().filter(move |&(_, byte)| {
        let is_outside = quote.is_none();
        if is_outside && b"\"'".contains(&byte) {
            quote = Some(byte);
        } else if quote == Some(byte) && !is_escaped {
            quote = None;
        }
        is_escaped = byte == b'\\' && !is_escaped;
        is_outside
    })
}

#[cfg(test)]
mod tests {
    use scathe_evidence::durability::Layout;

    use crate::items::in_order;

    #[test]
    fn each_record_of_a_document_is_a_line() {
        for (output, expected) in [
            (r#"[{"k":"a,]\""},{"k":"b"}]"#, "{\"k\":\"a,]\\\"\"}\n{\"k\":\"b\"}\n"),
            ("{\n  \"b\": 7,\n  \"a\": {\n    \"x\": 1\n  }\n}\n", "\"a\": { \"x\": 1 }\n\"b\": 7\n"),
            ("{n: 2, rows: [{k: a}, {k: b}]}", "n: 2\nrows: {k: a}\nrows: {k: b}\n"),
            ("[('a', 1), ('b', None)]", "('a', 1)\n('b', None)\n"),
            ("[]", ""),
            ("{k: a}\n{k: b, v: 1}", "{k: a}\n{k: b, v: 1}\n"),
            ("[a, b", "[a, b\n"),
            ("('a', 1)", "('a', 1)\n"),
        ] {
            assert_eq!(String::from_utf8(in_order(Layout::Document, output.as_bytes())).unwrap(), expected);
        }
    }
}
