// Which questions a client can be asked, by the capabilities that it has declared.
import type { Abilities } from '../model/context.js';
import type { ClientCapabilities, InputRequest } from '../model/mcp.js';

export function abilitiesOf({ elicitation, sampling, roots }: ClientCapabilities): Abilities {
  // A client that names no mode takes forms.
  const elicit =
    elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  return { elicit, sample: sampling !== undefined, roots: roots !== undefined };
}

/** What a client would have to declare, and has not, to be asked this question. */
export function lackFor(
  question: InputRequest,
  declared: ClientCapabilities,
): ClientCapabilities | undefined {
  const can = abilitiesOf(declared);
  if (question.method === 'roots/list') return can.roots ? undefined : { roots: {} };
  if (question.method === 'elicitation/create') {
    if (question.params.mode === 'url')
      return declared.elicitation?.url ? undefined : { elicitation: { url: {} } };
    return can.elicit ? undefined : { elicitation: { form: {} } };
  }
  const usesTools = question.params.tools !== undefined || question.params.toolChoice !== undefined;
  if (usesTools) return declared.sampling?.tools ? undefined : { sampling: { tools: {} } };
  return can.sample ? undefined : { sampling: {} };
}
