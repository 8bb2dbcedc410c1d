//! The script that reproduces a finding without scathe: it runs the reader on `good/` and on `bad/`, and compares.

use scathe_engine::Result;
use scathe_engine::report::export::Export;
use scathe_engine::report::script::{Call, DIED, Script, without_noise};
use scathe_evidence::audit::{Outcome, Spec};
use scathe_evidence::{FailingCall, Note, OutputCall, Text};
use scathe_process::file_argument;

use super::{Issues, damage, failing, server};
use crate::report::rows::CaseRow;

/// How often the script tries a fault that comes only in some runs.
const INTERMITTENT_RUNS: u32 = 500;

/// How `run` ends if the reader refuses by what it prints or returns.
const REFUSAL: u32 = 111;

/// Returns the script's lines, unless the finding needs what only scathe provides, such as its limits.
pub fn write(issues: &Issues, row: &CaseRow) -> Result<Option<Vec<String>>> {
    let audit = issues.analysis.audit;
    let spec = &audit.spec;
    let transfer = row.case.transfer();
    if (spec.http && transfer.is_none())
        || spec.in_process
        || row.seen.reader.is_none()
        || row.seen.doubt().is_some_and(|doubt| doubt.is_limit())
    {
        return Ok(None);
    }
    let mut script = Script::new(audit.folder, issues.export);
    let timeout = format!("timeout {} ", issues.analysis.timeout_ms.div_ceil(1000));
    // Only strace sees a server's worker die.
    let watches_server = spec.server.is_some() && row.seen.outcome == Outcome::Crash;
    let tracer = if row.case.call().is_some() || watches_server { r#""${@:2}" "# } else { "" };
    let file = Text(file_argument(&spec.opens.0));
    let input = if spec.http { server::Address::of(audit).url(&spec.opens) } else { file.clone() };
    let reader = match &spec.server {
        Some(server) => script.call_served((server, tracer), (&spec.reader, &timeout), &input),
        None => script.call(&spec.reader, &input, &format!("{timeout}{tracer}")),
    };
    let Some(reader) = reader else { return Ok(None) };
    let decoder = spec.decoder.as_ref().and_then(|decoder| script.call(decoder, &file, &timeout));
    let outputs = outputs(issues, decoder.as_ref().unwrap_or(&reader));

    if let Some(transfer) = transfer {
        server::start(&mut script, audit, row, transfer);
    }
    script.line("fresh() {");
    script.line(r#"  remove "$1"; mkdir "$1""#);
    for name in spec.sidecars.iter().map(|sidecar| &sidecar.name).chain((!spec.http).then_some(&spec.target))
    {
        script.line(format!("  {}", copy_original(name, r#""$1""#)));
    }
    script.line("}");
    run_function(&mut script, spec, &reader, decoder.as_ref(), outputs.is_empty());
    script.line("fresh good; fresh bad");
    for line in damage::commands(issues.files, &row.case, &spec.target)? {
        script.line(line);
    }
    script.line(format!(
        r#"run good; [[ {} ]] || {{ echo "It fails on the undamaged input."; exit 2; }}"#,
        is_success(spec, "$?")
    ));

    if row.seen.outcome == Outcome::SilentError && spec.reader.importer().is_some() {
        // An object that the script cannot take apart may print its address.
        script.line(format!(
            r#"mv bad held; fresh bad; run bad; {} || {{ echo "Its results cannot be compared."; exit 2; }}"#,
            sameness(spec, &outputs)
        ));
        script.line("remove bad; mv held bad");
    }

    let check = check(spec, row, &outputs);
    let is_intermittent = issues.analysis.is_intermittent;
    if is_intermittent {
        script.line(format!(
            "cp -a bad held; for _ in $(seq {INTERMITTENT_RUNS}); do remove bad; cp -a held bad"
        ));
    }
    match row.case.call() {
        None if watches_server => {
            let strace = script.strace();
            script.line(format!("run bad {strace} -e trace=none; status=$?"));
            script.line(check);
        }
        None if let Some(transfer) = transfer => {
            server::run(&mut script, transfer, row.seen.outcome == Outcome::SilentError, &check);
        }
        None => {
            script.line("run bad; status=$?");
            script.line(check);
        }
        Some(call) => {
            let Some(path) = failing::path(spec, row, call, &outputs) else { return Ok(None) };
            failing::run(&mut script, call, &path, &check);
        }
    }
    if is_intermittent {
        script.line("done");
    }
    script.line(r#"echo "Not reproduced.""#);
    Ok(Some(script.finish()))
}

/// The command that copies an undamaged file from the export into a folder.
pub fn copy_original(name: &Text, folder: &str) -> String {
    let exported = Text::from(&Export::cell(&[&Text::from("original"), name])).quoted();
    format!(r#"cp -a "$here"/{exported} {folder}/{} || exit 2"#, name.quoted())
}

/// The files that are compared. There are none if that is stdout.
fn outputs(issues: &Issues, compared: &Call) -> Vec<Text> {
    let chosen = &issues.analysis.audit.spec.judging.output_files;
    match &issues.analysis.control {
        _ if !chosen.is_empty() => chosen.clone(),
        Some(control) if control.compares_files => control.left_files.clone(),
        _ => compared.out.iter().cloned().collect(),
    }
}

/// Defines `run FOLDER`, which ends as the reader does.
fn run_function(script: &mut Script, spec: &Spec, reader: &Call, decoder: Option<&Call>, is_stdout: bool) {
    script.line("run() (");
    script.line(r#"  cd "$1" || exit 2"#);
    for line in reader.before.iter().chain(decoder.iter().flat_map(|decoder| &decoder.before)) {
        script.line(format!("  {line}"));
    }
    let catch = if is_stdout { r#" > ../"$1".out"# } else { "" };
    let printed = if is_stdout && decoder.is_none() { r#"../"$1".out"# } else { r#"../"$1".printed"# };
    let said = r#"../"$1".said"#;
    script.line(format!("  {} > {printed} 2> {said}; status=$?", reader.command));
    script.line(format!("  cat {said} >&2"));
    for (patterns, file) in
        [(&spec.reading.refuse_if_stdout, printed), (&spec.reading.refuse_if_stderr, said)]
    {
        for pattern in patterns {
            let pattern = Text::from(pattern).quoted();
            script.line(format!("  (( status < 124 )) && grep -aqP -e {pattern} {file} && exit {REFUSAL}"));
        }
    }
    if spec.reader.importer().is_some() && decoder.is_none() && is_stdout {
        script.line(format!("  ! grep -qx None ../good.out && grep -qx None {printed} && exit {REFUSAL}"));
    }
    if let Some(decoder) = decoder {
        script.line(format!(r#"  {}{catch} || echo "The decoder failed." >> ../"$1".out"#, decoder.command));
    }
    script.line("  exit $status");
    script.line(")");
}

fn is_success(spec: &Spec, status: &str) -> String {
    if spec.reading.ok_exits.is_empty() {
        return format!("{status} = 0");
    }
    format!(
        "{status} =~ ^(0{})$",
        spec.reading.ok_exits.iter().map(|code| format!("|{code}")).collect::<String>()
    )
}

/// The line that ends the script if `bad/` gave the finding.
fn check(spec: &Spec, row: &CaseRow, outputs: &[Text]) -> String {
    let ending = row.seen.reader.as_ref().map(|run| run.ending).unwrap_or_default();
    let (condition, words) = match row.seen.outcome {
        // These lose data only where the kernel does, and strace leaves it in the file.
        Outcome::SilentError
            if matches!(
                row.case.call().and_then(FailingCall::output_call),
                Some((OutputCall::Close | OutputCall::Sync, ..))
            ) =>
        {
            (
                format!("[[ {} ]] && grep -q INJECTED trace", is_success(spec, "$status")),
                "success, though the output may not be on the disk",
            )
        }
        Outcome::SilentError => {
            let same = sameness(spec, outputs);
            (format!("[[ {} ]] && ! {same}", is_success(spec, "$status")), "success, with wrong data")
        }
        Outcome::Hang => ("[[ $status = 124 ]]".into(), "it hangs"),
        _ if row.seen.notes.contains(&Note::Sanitizer) => {
            ("grep -aqE 'Sanitizer|runtime error' bad.said bad.out".into(), "a sanitizer reports")
        }
        _ if row.seen.notes.contains(&Note::Panic) => {
            ("(( status == 101 )) || grep -aqi panic bad.said".into(), "it panics")
        }
        Outcome::Crash if ending.signal.is_some() => (DIED.into(), "it dies of a signal"),
        _ if row.seen.notes.contains(&Note::Traceback) => {
            ("(( status )) && grep -aqE '^Traceback|^\\s+at ' bad.said".into(), "an exception ends it")
        }
        _ => (format!("[[ $status = {} ]]", ending.exit.unwrap_or_default()), "it ends as reported"),
    };
    format!(r#"if {condition}; then echo "Reproduced: {words}."; exit 1; fi"#)
}

/// The command that succeeds if both runs gave the same.
fn sameness(spec: &Spec, outputs: &[Text]) -> String {
    let filter = without_noise(&spec.reading.ignore);
    let compare = |good: String, bad: String| {
        if filter.is_empty() {
            format!("diff -rq --no-dereference {good} {bad}")
        } else {
            let all = "-type f -print0 | sort -z | xargs -0 cat";
            format!("cmp <(find {good} {all}{filter}) <(find {bad} {all}{filter})")
        }
    };
    if outputs.is_empty() {
        return compare("good.out".into(), "bad.out".into());
    }
    let each: Vec<_> = outputs
        .iter()
        .map(|name| compare(format!("good/{}", name.quoted()), format!("bad/{}", name.quoted())))
        .collect();
    format!("{{ {}; }}", each.join(" && "))
}
