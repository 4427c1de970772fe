name: company
transport: http
http:
  metrics: { scopes: [metrics] }
# Sign-ins, people's own tokens, approvals and the history of calls.
store: ./company.db
console: true

auth:
  # People sign in with the company's login, and their groups become scopes.
  - type: oidc
    issuer: "${OIDC_ISSUER}"
    clientId: "${OIDC_CLIENT_ID}"
    clientSecret: "${OIDC_SECRET}"
    scopeClaims: [groups]
    # The one place that says what each team may use.
    impliedScopes: &teams
      support-team: [shop, "shop:write", shipping, handbook]
      finance-team: [shop, reports, handbook]
      platform-team: ["console:read", "console:admin"]
  # Programs have keys.
  - type: api-key
    keys:
      - { name: support-bot, secret: "${SUPPORT_KEY}", scopes: [support-team] }
      - { name: finance-bot, secret: "${FINANCE_KEY}", scopes: [finance-team] }
      - { name: prometheus, secret: "${METRICS_KEY}", scopes: [metrics] }
    impliedScopes: *teams
unscoped: deny

audit: { to: "${AUDIT_FILE:-stderr}", arguments: true }
limits: { callsPerMinute: "${CALLS_PER_MINUTE:-600}" }
tools: { confirmDestructive: true }

plugins:
  # Not required: without the database, the other sources are still served.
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
  # One token for everyone.
  shipping:
    spec: shipping/openapi.yaml
    baseUrl: "${SHIPPING_URL}"
    headers: { Authorization: "Bearer ${SHIPPING_TOKEN}" }
    scopes: [shipping]
  # Each person enters their own token, once.
  helpdesk:
    spec: helpdesk/openapi.yaml
    baseUrl: "${HELPDESK_URL}"
    headers: { Authorization: "Bearer ${user:HELPDESK_TOKEN}" }
    scopes: { anyOf: [support-team, finance-team] }
    redact: [email]

policies:
  - name: own-team
    tools: ["helpdesk_*"]
    when: "!(args.team in caller.scopes)"
    action: deny
    message: Read the tickets of your own team.
  - name: deletes
    tools: ["*_delete_*"]
    action: approve
    by: leads

redact: [secrets, card, iban]

# Served at /mcp/support and /mcp/finance.
profiles:
  support:
    scopes: [support-team]
    tools: { include: ["shop_*", "shipping_*", "helpdesk_*", "handbook_*"] }
    instructions: You help customers. Read their ticket first.
  finance:
    scopes: [finance-team]
    tools: { include: ["reports_*", "helpdesk_*", "handbook_*"] }
    code: true
