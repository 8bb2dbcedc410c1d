base: http://localhost:8000
headers: {X-CSRF: "{cookie:csrf}"}
login:
  - url: /login
    save: {token: 'regex:name="token" value="(\w+)"'}
  - url: /login
    form: {user: "{env:LOGIN}", password: "{env:PASSWORD}", token: "{token}"}
upload:
  - url: /encoded
    json: {name: "{name}", size: "{size}", data: "{base64}"}
    save: {id: "json:/id"}
fetch:
  - {url: "/names/{id}", save: {stored_name: "json:/name"}}
  - {url: "/files/{id}", content: same}
