// The host's variables that tell `uvx`, `pipx` and `npx` where packages come from. None that holds a credential is one.
import { Secrets } from 'flowforge-mcp';

const UV =
  'CACHE_DIR CONFIG_FILE DEFAULT_INDEX EXCLUDE_NEWER EXTRA_INDEX_URL HTTP_TIMEOUT INDEX INDEX_STRATEGY INDEX_URL ' +
  'KEYRING_PROVIDER OFFLINE PYTHON_DOWNLOADS PYTHON_INSTALL_DIR PYTHON_INSTALL_MIRROR SYSTEM_CERTS TLS_CA_STORE TOOL_DIR';
const PIP = 'CONFIG_FILE EXTRA_INDEX_URL INDEX_URL';
const NPM = 'CACHE CAFILE HTTPS_PROXY NOPROXY OFFLINE PROXY REGISTRY USERCONFIG';
const NAMES = [
  ...UV.split(' ').map((name) => `UV_${name}`),
  ...PIP.split(' ').map((name) => `PIP_${name}`),
  ...NPM.split(' ').flatMap((name) => [`NPM_CONFIG_${name}`, `npm_config_${name.toLowerCase()}`]),
];

/**
 * A URL goes without its login, its query and any key in its path, which every server could read. Leaving the variable
 * out instead would send the installer to the public index, where a private package's name may be someone else's.
 */
export function installerVariables(): Record<string, string> {
  const set = NAMES.flatMap((name) => {
    const value = process.env[name];
    return value === undefined
      ? []
      : [[name, /INDEX|MIRROR|PROXY|REGISTRY/i.test(name) ? bare(value) : value]];
  });
  return Object.fromEntries(set);
}

/** A value may be several URLs, each perhaps after `NAME=`, and a proxy's may lack its scheme. */
function bare(urls: string): string {
  return urls.replace(/\S+/g, (written) => {
    const [, start = '', rest = ''] = /^((?:[\w.-]+=)?[\w+.-]+:\/\/)?(.*)$/.exec(written) ?? [];
    const address = withoutLogin(rest).replace(/[?#].*/, '');
    const [host, ...segments] = address.split('/');
    const keys = new Secrets().addUrl(`https://host/${segments.join('/')}`);
    const isKey = (segment: string) => keys.mask(segment) !== segment || isRandom(segment);
    return start + [host, ...segments.map((segment) => (isKey(segment) ? 'REDACTED' : segment))].join('/');
  });
}

/** A password may hold any character, and a path may hold `@`, as Azure's `feed@Release` does. */
function withoutLogin(address: string): string {
  const plain = /^(?:[^/]*@)?((?:[\w-]+\.)+[\w-]+(?::\d+)?\/[\w./%-]*@\w+(?:\/[\w./%-]*)?)$/.exec(address);
  return plain?.[1] ?? address.replace(/^.*@/, '');
}

/** An index's token may be too short for the host's test of keys. Names seldom change between cases and digits this often. */
function isRandom(segment: string): boolean {
  return segment.length >= 12 && (segment.match(/[a-z][A-Z]|[a-zA-Z]\d|\d[a-zA-Z]/g) ?? []).length >= 3;
}
