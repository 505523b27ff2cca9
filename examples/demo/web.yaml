version: 1
rules:
  # Each name may be greeted 40 times a second. The most popular ones ask for more.
  - {id: hot-names, resource: GET /hello, rate: 40/s, per: "query:name", reply: busy}
replies:
  busy: {status: 429, json: {error: slow down}}
