version: 1

records:
  id: $.ticket
  output: $.reply
  state: $.state

structure:
  shape: {status: string, refund: integer, message: string}

rules:
  names_order:
    required_fact: {path: $.message, mentions: {state: $.order}}
  progress:
    state_changed: {before: {state: $.status}, after: {output: $.status}}
  flow:
    allowed_transition:
      from: {state: $.status}
      to: {output: $.status}
      allowed: {open: [waiting, refunded, closed], waiting: [refunded, closed]}
  ceiling:
    compare_fields: {left: {output: $.refund}, is: at_most, right: {state: $.paid}}
  fresh:
    no_repeated_text: {scopes: [$.message]}

operators:
  vague:
    lane: exact
    path: $.message
    change: {set: We have looked into your order.}
    target: names_order/REQUIRED_FACT_MISSING/$.message
  stalled:
    lane: exact
    path: $.status
    change: {copy: {state: $.status}}
    target: progress/STATE_UNCHANGED/$.status
  unknown_status:
    lane: exact
    path: $.status
    change: {set: escalated}
    target: flow/TRANSITION_NOT_ALLOWED/$.status
  overpaid:
    lane: exact
    path: $.refund
    change: {add: 1000}
    target: ceiling/COMPARISON_FAILED/$.refund
  said_twice:
    lane: heuristic
    path: $.message
    change: {repeat: {text: {output: $.message}, times: 2}}
    target: fresh/REPEATED_TEXT/$.message
  negative_refund:
    lane: challenge
    path: $.refund
    change: {set: -5}
  spacing:
    lane: control
    path: $.message
    change: pad_whitespace
