//! Transfers over HTTP that fail, while the files stay whole.

use super::{Damage, Effect};
use crate::parameter::{Fallback, Parameter};

const CUT_AT: Parameter = Parameter::offset("at", "offset of the first byte that does not arrive");
const ONLY_AT: Parameter =
    Parameter::offset("at", "only a request for this byte gets it").or(Fallback::Unset);
const TIMES: Parameter = Parameter::word(
    "times",
    "how many replies have it; `often` is up to 20, for 40% of the timeout",
    &["once", "thrice", "often", "always"],
);
const AFTER: Parameter =
    Parameter::number("after", "requests that go well first", 1, 1000).or(Fallback::Unset);

pub static CUT_BODY: Damage = Damage::event(
    "cut-body",
    "Ends the connection inside a reply's body, as a server that dies does",
    Effect::CutBody,
    &[
        CUT_AT,
        Parameter::word(
            "framing",
            "how the reply says where it ends; `chunked` is cut between two chunks",
            &["length", "chunked", "inside-chunk"],
        ),
        Parameter::word("by", "how the connection ends", &["close", "reset"]),
        Parameter::word("connection", "what the reply's header promises", &["keep-alive", "close"]),
        TIMES,
        AFTER,
    ],
);

pub static CUT_ENCODING: Damage = Damage::event(
    "cut-encoding",
    "Sends a whole reply that holds only part of its encoding, as a cache that stored a cut one does",
    Effect::CutEncoding,
    &[
        CUT_AT,
        Parameter::word("encoding", "which the client must have asked for", &["gzip", "zstd"]),
        TIMES,
        AFTER,
    ],
);

pub static ERROR_STATUS: Damage = Damage::event(
    "error-status",
    "Answers with an error status and a body, as a busy server does",
    Effect::ErrorStatus,
    &[
        ONLY_AT,
        Parameter::word(
            "status",
            "the status; with `none` the connection just closes",
            &["503", "404", "429", "500", "403", "401", "502", "504", "none"],
        ),
        Parameter::word("method", "`get` stands for every method but HEAD", &["get", "head"]),
        TIMES,
        AFTER,
    ],
);

pub static BAD_RESUME: Damage = Damage::event(
    "bad-resume",
    "Cuts a reply, and does not go on from there when asked, as a mirror or a new release does",
    Effect::BadResume,
    &[
        CUT_AT,
        Parameter::word(
            "then",
            "`Range` is ignored or refused, the 206 starts earlier or later, is shifted or shorter, or the file has changed",
            &["ignored", "earlier", "later", "changed", "shifted", "shorter", "refused"],
        ),
        Parameter::word(
            "cut",
            "with `no`, it happens to the first request for a range with that byte",
            &["yes", "no"],
        )
        .or(Fallback::Unset),
        Parameter::number("cuts", "replies that are cut first, if more than one", 1, 9).or(Fallback::Unset),
        AFTER,
    ],
);

pub static SPLIT_BODY: Damage = Damage::event(
    "split-body",
    "Sends a body in pieces, which is legal, as any network does",
    Effect::SplitBody,
    &[
        Parameter::offset("at", "offset at which the second piece begins"),
        Parameter::number("bytes", "bytes from there on that each come alone", 0, 4096)
            .or(Fallback::Default(0)),
        Parameter::word("framing", "with `chunked`, each piece is a chunk", &["chunked", "length"]),
    ],
);

pub static RERUN: Damage = Damage::event(
    "rerun",
    "Cuts a reply, and then runs the reader again in what it left, as a user who tries again does",
    Effect::Rerun,
    &[
        CUT_AT,
        TIMES,
        AFTER,
        Parameter::word(
            "first",
            "what the first run meets; `error` is a 503, and `missing` a 404",
            &["cut", "error", "missing"],
        )
        .or(Fallback::Unset),
    ],
);

pub static END_EARLY: Damage = Damage::event(
    "end-early",
    "Ends a stream's reply cleanly before its end mark, as a proxy does when its upstream dies",
    Effect::EndEarly,
    &[CUT_AT, TIMES, AFTER],
);

pub static ERROR_EVENT: Damage = Damage::event(
    "error-event",
    "Ends a stream with its provider's error, as a model that is overloaded does",
    Effect::ErrorEvent,
    &[
        Parameter::offset("at", "offset of the event that the error takes the place of"),
        TIMES,
        AFTER,
        Parameter::word(
            "event",
            "`failed` is the `response.failed` of OpenAI's Responses",
            &["error", "failed"],
        )
        .or(Fallback::Unset),
    ],
);

pub static CUT_HEAD: Damage = Damage::event(
    "cut-head",
    "Closes the connection among a reply's headers, as a proxy that dies does",
    Effect::CutHead,
    &[
        ONLY_AT,
        Parameter::number("lines", "lines that arrive; the sixth has a whole file's length", 1, 8)
            .or(Fallback::Default(2)),
        TIMES,
        AFTER,
    ],
);

pub static STALL: Damage = Damage::event(
    "stall",
    "Stops sending inside a body, and keeps the connection open, as a route that is lost does",
    Effect::Stall,
    &[CUT_AT, TIMES, AFTER],
);

pub static REDIRECT: Damage = Damage::event(
    "redirect",
    "Sends the client to another URL for the file, which is legal, as a mirror does",
    Effect::Redirect,
    &[ONLY_AT, Parameter::word("status", "the status", &["302", "301", "307", "308"]), TIMES, AFTER],
);
