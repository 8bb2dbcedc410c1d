version: 1
seed: 7
defaults: {label: true}
targets:
  - {id: whole, format: json, size: 400, expected: accept}
  - id: broken
    format: json
    count: 2
    size: 400
    damage: [zero-head, {type: truncate, missing: 30}]
    expected: {outcome: reject, reason: content_malformed}
output: {dir: fixtures, manifest: manifest.json}
