import { type Entry, keyOf } from '../model/entry.js';
import { normalizeUri } from '../schema/uri.js';
import { UriTemplate } from '../schema/uri-template.js';

const SAMPLE = 'zq';

/** The URIs that belong to one plugin, whether or not it serves them now. */
export class UriClaims {
  private readonly uris = new Set<string>();
  private readonly templates: { key: string; start: string; template: UriTemplate }[] = [];

  /** `keys` are URIs and URI templates, as they are listed. */
  constructor(
    readonly plugin: string,
    readonly isForeign: boolean,
    readonly keys: readonly string[],
  ) {
    for (const key of new Set(keys)) {
      const template = templateOf(key);
      // Comparing a plain start first keeps many templates cheap.
      if (template)
        this.templates.push({ key, template, start: /^[\w:/.~-]*/.exec(key.toLowerCase())?.[0] ?? '' });
      else this.uris.add(normalizeUri(key));
    }
  }

  /** The URI or template by which it claims this URI. */
  claimOn(uri: string): string | undefined {
    const normal = normalizeUri(uri);
    if (this.uris.has(normal)) return normal;
    const lower = normal.toLowerCase();
    return this.templates.find(({ start, template }) => lower.startsWith(start) && template.match(uri))?.key;
  }

  /** The same for a resource. A template is claimed if a URI that is typical of it is. */
  claimOnResource(resource: Entry): string | undefined {
    const key = keyOf(resource);
    if (!resource.template) return this.claimOn(key);
    return this.templates.find((one) => one.key === key)?.key ?? this.claimOn(sampleOf(key));
  }
}

/** Who has the first say on a URI: the operator's own plugins together, then each server in the config's order. */
export function byPrecedence(claims: readonly UriClaims[]): UriClaims[][] {
  const servers = claims.filter(({ isForeign }) => isForeign);
  return [claims.filter(({ isForeign }) => !isForeign), ...servers.map((server) => [server])];
}

function templateOf(key: string): UriTemplate | undefined {
  if (!key.includes('{')) return undefined;
  try {
    // Servers write `{path*}` for a value with slashes.
    return new UriTemplate(key.replace(/\{(\w+)\*\}/g, '{+$1}'));
  } catch {
    // A lock file may hold any key.
    return undefined;
  }
}

function sampleOf(template: string): string {
  return template.replace(/\{([+#/.;?&]?)([^,*:}]*)([^}]*)\}/g, (_, operator: string, name, rest: string) => {
    if (/[;?&]/.test(operator)) return `${operator}${name}=${SAMPLE}`;
    return (
      operator.replace('+', '') + (operator === '+' || rest.includes('*') ? `${SAMPLE}/${SAMPLE}` : SAMPLE)
    );
  });
}
