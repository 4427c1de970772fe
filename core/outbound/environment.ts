// Reads the proxy and certificate environment variables.
const PROXIES = ['HTTP_PROXY', 'HTTPS_PROXY', 'ALL_PROXY'];
const OTHER_VARIABLES =
  'NODE_USE_ENV_PROXY NODE_EXTRA_CA_CERTS NODE_USE_SYSTEM_CA SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE ' +
  'CURL_CA_BUNDLE GIT_SSL_CAINFO AWS_CA_BUNDLE PIP_CERT UV_NATIVE_TLS DENO_CERT';

/** What `NO_PROXY` counts as when it is unset. */
export const LOOPBACK = 'localhost,127.0.0.1,::1,127.0.0.0/8';

/** A proxy variable in either letter case. The lower case wins unless it is empty, as in curl. */
export function proxyVariable(name: string): string | undefined {
  const lower = process.env[name.toLowerCase()];
  return (lower || (process.env[name] ?? lower))?.trim();
}

/** The host's proxy and certificate variables, which a child process needs to reach what the host reaches. */
export function networkVariables(): Record<string, string> {
  const names = [...PROXIES, 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]);
  const set = [...names, ...OTHER_VARIABLES.split(' ')].filter((name) => process.env[name] !== undefined);
  const needsDefault = PROXIES.some(proxyVariable) && proxyVariable('NO_PROXY') === undefined;
  return {
    ...Object.fromEntries(set.map((name) => [name, process.env[name] as string])),
    ...(needsDefault && { NO_PROXY: LOOPBACK, no_proxy: LOOPBACK }),
  };
}
