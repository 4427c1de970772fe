name: company
transport: http
http:
  metrics: { scopes: [metrics] }

auth:
  type: api-key
  keys:
    - { name: support-bot, secret: "${SUPPORT_KEY}", scopes: [support-team] }
    - { name: finance-bot, secret: "${FINANCE_KEY}", scopes: [finance-team] }
    - { name: prometheus, secret: "${METRICS_KEY}", scopes: [metrics] }
  # The one place that says what each team may use.
  impliedScopes:
    support-team: [shop, "shop:write", shipping, handbook]
    finance-team: [shop, reports, handbook]
unscoped: deny

audit: { to: "${AUDIT_FILE:-stderr}", arguments: true }
limits: { callsPerMinute: "${CALLS_PER_MINUTE:-600}" }
tools: { confirmDestructive: true }

plugins:
  # Not required: without the database, the handbook and shipping are still served.
  - use: ./plugins/shop
    options: { url: "${DATABASE_URL}", poolSize: "${POOL_SIZE:-10}" }
    scopes: [shop]
    required: false
  - use: ./plugins/reports.ts
    scopes: [reports]
    required: false

mcpServers:
  handbook:
    command: node
    args: [handbook/server.js]
    scopes: [handbook]

apis:
  shipping:
    spec: shipping/openapi.yaml
    baseUrl: "${SHIPPING_URL}"
    headers: { Authorization: "Bearer ${SHIPPING_TOKEN}" }
    scopes: [shipping]
