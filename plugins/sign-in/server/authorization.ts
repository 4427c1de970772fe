// The browser's way through a client's sign-in: the request, consent, the identity provider, and back with a code.
// Nothing is stored until the provider has vouched for the person.
import { inject, type RouteContext, Service, Site } from 'flowforge-mcp';
import type { KoaContextWithOIDC } from 'oidc-provider';
import { redirect, withCookies } from '../forms.js';
import { Pages } from '../pages/pages.js';
import { ProviderError, ProviderOutage } from '../provider/errors.js';
import { IdentityProvider, type Outcome } from '../provider/identity-provider.js';
import { fitsInCookie } from '../provider/pending.js';
import { Admission } from './admission.js';
import { ConsentForms } from './consent-forms.js';
import { consentPage } from './consent-page.js';
import { outageIn, plainAscii, type Refusal, refusalIn } from './errors.js';
import { type ClientRequest, Grants } from './grants.js';
import { OAuthLibrary } from './library.js';
import { PATHS } from './metadata.js';
import { Signers } from './signer.js';

/** Others, such as `scope` and `nonce`, are ignored: a caller's scopes come from the identity provider alone. */
const PARAMETERS = new Set([
  'client_id',
  'redirect_uri',
  'response_type',
  'state',
  'code_challenge',
  'code_challenge_method',
  'resource',
  'request',
  'request_uri',
]);

interface Asked extends ClientRequest {
  readonly state?: string;
}

@Service()
export class Authorization {
  constructor(
    @inject(OAuthLibrary) private readonly library: OAuthLibrary,
    @inject(ConsentForms) private readonly forms: ConsentForms,
    @inject(IdentityProvider) private readonly provider: IdentityProvider,
    @inject(Grants) private readonly grants: Grants,
    @inject(Admission) private readonly admission: Admission,
    @inject(Signers) private readonly signers: Signers,
    @inject(Pages) private readonly pages: Pages,
    @inject(Site) private readonly site: Site,
  ) {
    provider.onFinish('client', (outcome, _, ctx) =>
      this.finish(outcome, ctx).catch((error) => this.refuse(outageIn(error, ctx.log))),
    );
  }

  /** Consent is asked every time: any program on a computer can use another's client id and loopback redirect. */
  async ask(request: Request, ctx: RouteContext): Promise<Response> {
    const { searchParams } = new URL(request.url);
    const query = new URLSearchParams(
      [...searchParams].filter(
        ([name, value]) => PARAMETERS.has(name) || `${name}=${value}` === 'prompt=none',
      ),
    );
    try {
      const path = `${PATHS.authorization}?${query}`;
      const answer = await this.library.ask({ method: 'GET', path, route: ctx });
      const refusal = refusalIn(answer);
      // The library redirects an error only to a URI that the client has registered.
      if (refusal)
        return answer.status === 303 ? redirect(answer.response.get('location')) : this.refuse(refusal);
      const asked = askedIn(answer);
      if (!fitsInCookie(JSON.stringify(asked)))
        return this.answer(asked, { error: 'invalid_request', error_description: 'state is too long' });
      const { field, cookie } = await this.forms.issue(request, asked);
      const form = {
        action: this.site.baseUrl + PATHS.consent,
        request: field,
        scope: searchParams.get('scope'),
        profile: this.site.profileAt(asked.resource),
      };
      return withCookies(this.pages.render(consentPage(asked, form)), cookie);
    } catch (error) {
      return this.refuse(outageIn(error, ctx.log));
    }
  }

  async decide(request: Request, ctx: RouteContext): Promise<Response> {
    try {
      const form = await this.forms.read<Asked>(request);
      if (!form) {
        const text =
          'It is over ten minutes old, or was opened in another browser. Connect again from your app. Your browser must accept cookies.';
        return this.pages.message(403, 'This form cannot be used', text);
      }
      const { asked, isDenied } = form;
      if (isDenied)
        return this.answer(asked, { error: 'access_denied', error_description: 'It was denied.' });
      return await this.provider.begin(request, { kind: 'client', value: JSON.stringify(asked) });
    } catch (error) {
      // Waiting does not mend a wrong issuer.
      const isMistake = error instanceof ProviderError && !(error instanceof ProviderOutage);
      return this.refuse({ ...outageIn(error, ctx.log), ...(isMistake && { error: 'server_error' }) });
    }
  }

  private async finish(outcome: Outcome, ctx: RouteContext): Promise<Response> {
    const asked: Asked = JSON.parse(outcome.value);
    if ('error' in outcome)
      return this.answer(asked, { error: outcome.error, error_description: plainAscii(outcome.description) });
    const { state, ...request } = asked;
    const grantId = await this.grants.create(request, outcome.person);
    const reason = await this.admission.whyRefused(grantId, ctx);
    if (reason !== undefined) {
      await this.grants.revoke(grantId);
      return this.answer(asked, { error: 'access_denied', error_description: plainAscii(reason) });
    }
    const code = (await this.signers.get()).issue('code', { grantId, generation: 0, exp: 0 });
    return this.answer(asked, { code });
  }

  private answer({ redirectUri, state }: Asked, parameters: Record<string, string>): Response {
    const url = new URL(redirectUri);
    for (const [name, value] of Object.entries({ ...parameters, state, iss: this.site.baseUrl }))
      if (value !== undefined) url.searchParams.set(name, value);
    return redirect(url.href);
  }

  private refuse({ status, error, description }: Refusal): Response {
    const advice = error === 'invalid_client' ? ' Remove this server from the app, and add it again.' : '';
    const text = `${description.replace(/\.$/, '')} (${error}).${advice}`;
    return this.pages.message(status, 'This app cannot sign in', text);
  }
}

/** The request that the library has accepted, and for which it now wants the person. */
function askedIn({ oidc: { client, entities } }: KoaContextWithOIDC): Asked {
  if (!client || !entities.Interaction)
    throw new Error('oidc-provider neither refused nor asked for consent.');
  const { redirect_uri, code_challenge, resource, state } = entities.Interaction.params;
  return {
    clientId: client.clientId,
    clientName: client.clientName ?? URL.parse(client.clientId)?.host ?? 'An app without a name',
    redirectUri: String(redirect_uri),
    resource: String([resource].flat()[0]),
    codeChallenge: String(code_challenge),
    state: state as string | undefined,
  };
}
