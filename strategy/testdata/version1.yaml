# Every later release must open this file. Never edit it: add another.
version: 1
rules:
  - {resource: GET /hello, rate: 1/s, per: "query:name", except: {vip: 100/s, root: unlimited}, reply: busy}
  - {resource: "GET /api/*", rate: 100/min, per: "header:UserId", match: {exact: [a], prefix: [b-], regex: ["c[0-9]+"]}}
  - {resource: "*", shared: true, rate: 200/s, per: "value:tenant", mode: observe}
  - {resource: GET /time, rate: 600/s, scope: cluster}
  - {id: sql-cap, resource: slow_sql, concurrency: 8, per: "arg:1.Shop", except: {big: 20, banned: 0}}
  - {resource: read_db, rate: 0.2/s, when: write_db, from: other}
  - {resource: user_test, concurrency: 10, entry: GET /orders, from: billing}
  - {resource: search, rate: 500/s, warm-up: 1m30s, queue: 200ms}
  - {resource: "rates.example GET /v1/*", policy: "timeout=2s breaker-slow=800ms breaker-errors=5 failover=2", reply: away}
  - {resource: "shop.Admin/*", allow: [backoffice]}
  - {resource: export, deny: [crawler], mode: "off", reply: plain}
  - {resource: inbound, overload: {cpu: 85%, load: 4.5, latency: 250ms, in-flight: 900, rate: 5000/s}}
replies:
  busy: {status: 429, json: {error: slow down, id: 9007199254740993, at: [1.50, true, null]}}
  away: {redirect: "https://status.example/"}
  plain: {status: 403, text: "no\n", headers: {Cache-Control: no-store}}
methods:
  shop.Users/Get: strategy=failfast timeout=200ms
  shop.Users/*: {policy: breaker=open, until: 2030-01-02T15:04:05Z}
