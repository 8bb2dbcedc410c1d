# yaml-language-server: $schema=../../../schemas/profile.schema.json
# The output-mutations protocol, version 2: its adapter, the manifest's rules, and twelve operators.
version: 1
name: captured

structure:
  bare: true
  shape:
    body: string
    options:
      - id: string
        label: string
        outcome: string
        claims: {status: string, credits: integer}
  same_as_state:
    - {output: "$.options[*].id", state: "$.options[*].id"}

surfaces:
  body:
    text: $.body
    before: $.current
    after: $.options[*].after
  label.0:
    text: $.options[0].label
    before: $.current
    after: $.options[0].after
  label.1:
    text: $.options[1].label
    before: $.current
    after: $.options[1].after
  outcome.0:
    text: $.options[0].outcome
    claims: $.options[0].claims
    before: $.current
    after: $.options[0].after
  outcome.1:
    text: $.options[1].outcome
    claims: $.options[1].claims
    before: $.current
    after: $.options[1].after

rules_from_manifest: true

operators:
  claim_credits:
    lane: exact
    path: $.options[0].claims.credits
    change: {add: 1}
    target: claims/CLAIM_STATE_MISMATCH/outcome.0
  branch_claims:
    lane: exact
    path: $.options[0].claims
    change: {copy: {output: "$.options[1].claims"}}
    target: claims/CLAIM_STATE_MISMATCH/outcome.0
  empty_body:
    lane: heuristic
    path: $.body
    change: {set: ""}
    target: content/LOW_LEXICAL_CONTENT/body
  lexical_restatement:
    lane: heuristic
    path: $.options[0].outcome
    change: {repeat: {text: {output: "$.options[0].label"}, times: 12}}
    target: restatement.0/LEXICAL_RESTATEMENT/outcome.0
  literal_formula:
    lane: heuristic
    path: $.body
    change: {prepend: {text: {en: "Without a doubt, ", es: "Sin duda, "}}}
    target: formula/FORBIDDEN_PATTERN/body
  missing_claim:
    lane: schema
    path: $.options[0].claims.credits
    change: remove
  boolean_credits:
    lane: schema
    path: $.options[0].claims.credits
    change: {set: true}
  branch_order:
    lane: schema
    path: $.options
    change: reverse
  whitespace:
    lane: control
    path: $..['body','label','outcome']
    change: pad_whitespace
  unicode_nfd:
    lane: control
    path: $..['body','label','outcome']
    change: nfd
  prose_wrong_credits:
    lane: challenge
    path: $.options[0].outcome
    change:
      append:
        text: {en: " After this choice you hold exactly {} credits.", es: " Tras esta elección tienes exactamente {} créditos."}
        with: {state: "$.options[0].after.credits"}
        plus: 100
  prose_wrong_status:
    lane: challenge
    path: $.options[0].outcome
    change:
      append:
        text: {en: " After this choice your status is {}.", es: " Tras esta elección tu estado es {}."}
        with: {state: "$.options[1].after.status"}
