version: 1
seed: 7
targets:
  - {id: whole, format: png, size: 1kb, expected: accept, send-as: résumé.png, purpose: The control}
  - {id: mislabelled, format: json, size: 300, name: notes.png, content_type: image/png, expected: reject}
  - {id: cut, format: png, size: 1kb, damage: truncate}
  - {id: own, source: rows.txt, damage: zero-head}
output: {dir: fixtures, manifest: manifest.json}
