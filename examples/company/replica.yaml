# The same host as one of several, behind a proxy.
$import: flowforge.config.yaml
http:
  stateless: true
  publicUrl: "${PUBLIC_URL}"
  trustProxy: "${PROXY_ADDRESS}"
cluster: { secret: "${CLUSTER_SECRET}", redisUrl: "${REDIS_URL}" }
store: "${STORE_URL}"
storeKey: "${STORE_KEY}"
