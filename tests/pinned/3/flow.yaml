base: http://localhost:8000
accept_status: [201, 302]
upload:
  - {url: /token, save: {token: "json:/token"}}
  - {url: "/files/{token}", method: PUT, body: "{file}"}
