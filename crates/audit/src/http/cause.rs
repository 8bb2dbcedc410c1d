//! Why a client gave wrong output after a transfer's fault, and what to do about it.

use scathe_evidence::audit::{Blame, Cause, Cut, Framing, Met, Observation, Resume, Transfer, TransferKind};
use scathe_maps::Provider;

use super::Progress;

/// Every such fault shows in the reply, so the blame is the reader's. `format` is that of the file, and
/// `clean_bytes` the length of the right output.
pub fn cause(
    transfer: Transfer,
    progress: Progress,
    row: &Observation,
    clean_bytes: u64,
    format: &str,
) -> Cause {
    let end_mark = Provider::of_format(format).map_or("its end mark", Provider::end_mark);
    let is_longer = row.compared().is_some_and(|run| run.output.bytes > clean_bytes);
    // A client that starts again, and asks for no range, never meets the rest of most such faults.
    let met_only_a_cut = match transfer.kind {
        TransferKind::CutBody(_) => true,
        TransferKind::BadResume(_) => row.met != Some(Met::All),
        _ => false,
    };
    let may_have_started_again = met_only_a_cut
        || transfer.kind.is_rerun()
        || (transfer.kind.ends_stream() && progress.has_recovered())
        || transfer.kind == TransferKind::BadResume(Resume::Changed);
    let (name, remedy) = match transfer.kind {
        _ if progress.is_past_the_end == Some(true) => (
            "status 416 taken for the end",
            "keep count of the bytes that have arrived, and resume from there; a part's length proves nothing if it \
             was set beforehand, or if an error page is in it",
        ),
        _ if is_longer && may_have_started_again => {
            ("failed try kept", "discard what a reply that failed has delivered, before starting again")
        }
        kind if progress.has_given_up() && !kind.is_rerun() => {
            ("gave up quietly", "when the last try fails too, report that failure")
        }
        TransferKind::CutBody(cut) if progress.takes_no_chunks => {
            of_cut(Cut { framing: Framing::Length, ..cut })
        }
        TransferKind::CutBody(cut) => of_cut(cut),
        TransferKind::BadResume(_) if met_only_a_cut => of_cut(Cut::default()),
        TransferKind::BadResume(resume) | TransferKind::BadRange(resume) => of_resume(resume),
        TransferKind::CutEncoding(_) => (
            "cut encoding accepted",
            "check that the decompressor reached the end of its stream, or send `Accept-Encoding: identity`",
        ),
        TransferKind::ErrorStatus { status: 404, .. } => (
            "status 404 taken for data",
            "fail on a 404, as `curl -f` and `raise_for_status()` do; where a file may be absent, keep a list of \
             those that exist",
        ),
        TransferKind::ErrorStatus { .. } => (
            "error status ignored",
            "check the status before using a reply, as `curl -f` and `raise_for_status()` do, and fail or try again",
        ),
        TransferKind::SplitBody { .. } => (
            "pieces mishandled",
            "a piece can end anywhere, so read to the end, and carry an unfinished character, line or event over \
             to the next piece",
        ),
        TransferKind::Rerun => {
            ("partial download reused", "download to another name, and rename the file only when it is whole")
        }
        TransferKind::CutHead { lines: 0 } => {
            ("dropped connection ignored", "report a request that gets no reply, or try it again")
        }
        TransferKind::CutHead { .. } => (
            "cut head accepted",
            "fail on a reply that has neither a `Content-Length` nor chunks, or whose head does not end",
        ),
        TransferKind::Stall => {
            ("time-out ignored", "report a read that times out, and do not take it for the end")
        }
        TransferKind::Redirect { .. } => (
            "redirect mishandled",
            "follow a redirect with the same `Range`, as `curl -L` does, or fail on it",
        ),
        TransferKind::RerunAfterError | TransferKind::RerunAfterMissing => {
            ("error taken for done", "check the status before saving a reply, or noting it as fetched")
        }
        TransferKind::EndEarly => {
            return of_reader("early end accepted", format!("fail unless the stream ended with {end_mark}"));
        }
        TransferKind::ErrorEvent | TransferKind::FailureEvent => {
            let remedy = format!("fail on an error event, and unless the stream ended with {end_mark}");
            return of_reader("error event ignored", remedy);
        }
    };
    of_reader(name, remedy.into())
}

fn of_reader(name: &str, remedy: String) -> Cause {
    Cause { blame: Some(Blame::Reader), name: name.into(), remedy }
}

fn of_cut(cut: Cut) -> (&'static str, &'static str) {
    if cut.resets {
        ("reset ignored", "report a read that fails, or fetch the rest and add only what is missing")
    } else if cut.framing == Framing::Length {
        (
            "short body accepted",
            "count the bytes of each reply, and fail if they are fewer than its `Content-Length`",
        )
    } else {
        ("unfinished chunks accepted", "fail if a chunked body ends without its last, empty chunk")
    }
}

fn of_resume(resume: Resume) -> (&'static str, &'static str) {
    match resume {
        Resume::Ignored => (
            "whole file taken for the rest",
            "append only a 206; after a 200, start again from the first byte",
        ),
        Resume::Refused => {
            ("error status ignored on resuming", "append only a 206, and fail or try again after an error")
        }
        Resume::Shorter => (
            "short range accepted",
            "a 206 may end early: go on from the end that its `Content-Range` gives, or fail",
        ),
        Resume::Earlier | Resume::Later | Resume::Shifted => (
            "range not checked",
            "check that the `Content-Range` of a 206 starts at the byte that was asked for",
        ),
        Resume::Changed => (
            "two versions joined",
            "resume with `If-Range` and the first reply's `ETag`, and start again if the file has changed",
        ),
    }
}
