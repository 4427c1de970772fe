// A browser without script, on fetch: it keeps cookies, follows redirects and submits plain HTML forms.
import { CookieJar } from 'tough-cookie';

export interface Form {
  readonly action: string;
  readonly method: string;
  /** Each input's value, by name. */
  readonly fields: Record<string, string>;
  readonly buttons: { readonly label: string; readonly name?: string; readonly value?: string }[];
}

export interface Page {
  /** Where the browser is. If it stopped before a redirect, where that leads. */
  readonly url: URL;
  readonly status: number;
  readonly headers: Headers;
  readonly html: string;
  /** What a person reads. */
  readonly text: string;
  readonly forms: Form[];
  /** Each link's URL, by its text. */
  readonly links: Record<string, string>;
}

export interface BrowserOptions {
  /** A redirect to a URL that starts with this is not followed, as for a client's redirect URI. */
  stopAt?: string;
  /** Where a request really goes, to play a proxy or to choose a replica. Cookies go by the URL that it was given. */
  route?: (url: URL) => URL | string;
}

export class Browser {
  readonly cookies = new CookieJar(undefined, { prefixSecurity: 'strict', rejectPublicSuffixes: false });
  /** Every URL that was asked for. */
  readonly history: URL[] = [];

  constructor(readonly options: BrowserOptions = {}) {}

  /** One request, with no redirect followed. */
  async fetch(address: URL | string, init: RequestInit = {}): Promise<Response> {
    const url = new URL(address);
    const target = new URL(this.options.route?.(url) ?? url);
    if (!['127.0.0.1', 'localhost', '[::1]'].includes(target.hostname))
      throw new Error(`The browser would leave this machine for ${target.origin}. Set stopAt or route.`);
    const headers = new Headers(init.headers);
    const cookie = await this.cookies.getCookieString(url.href);
    if (cookie) headers.set('cookie', cookie);
    this.history.push(url);
    const response = await fetch(target, { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) await this.cookies.setCookie(line, url.href);
    return response;
  }

  /** Follows redirects to a page. */
  async open(address: URL | string, init?: RequestInit): Promise<Page> {
    let url = new URL(address);
    for (let hops = 0; hops <= 20; hops++) {
      const response = await this.fetch(url, hops === 0 ? init : {});
      const location = response.headers.get('location');
      if (location) url = new URL(location, url);
      const page = await pageOf(url, response);
      const { stopAt } = this.options;
      if (!location || (stopAt && url.href.startsWith(stopAt))) return page;
    }
    throw new Error(`Too many redirects, ending at ${url}.`);
  }

  /** Presses the page's first button, or the first with this label. */
  submit(page: Page, values: Record<string, string> = {}, label = ''): Promise<Page> {
    const fits = (button: Form['buttons'][number]) => button.label.includes(label);
    const form = page.forms.find(({ buttons }) => buttons.some(fits));
    const button = form?.buttons.find(fits);
    if (!form || !button) throw new Error(`${page.url} has no button "${label}": ${page.text}`);
    const pressed = button.name ? { [button.name]: button.value ?? '' } : {};
    const body = new URLSearchParams({ ...form.fields, ...pressed, ...values });
    return form.method === 'POST'
      ? this.open(form.action, { method: 'POST', body, headers: { origin: page.url.origin } })
      : this.open(`${form.action.split('?')[0]}?${body}`);
  }

  /** Opens the URL, presses Allow where asked, and logs in as `user` at the mock provider. Gives the page after that. */
  async signIn(url: URL | string, user: string): Promise<Page> {
    let page = await this.open(url);
    for (let steps = 0; steps < 10; steps++) {
      const [form] = page.forms;
      if (form && 'login' in form.fields) page = await this.submit(page, { login: user });
      else if (form?.buttons[0]?.label === 'Allow') page = await this.submit(page);
      else return page;
    }
    throw new Error(`Signing in did not get past ${page.url}: ${page.text}`);
  }
}

async function pageOf(url: URL, response: Response): Promise<Page> {
  const html = await response.text();
  const forms = elements(html, 'form').map(({ attributes: { action = '', method = 'GET' }, inner }) => ({
    action: new URL(action, url).href,
    method: method.toUpperCase(),
    fields: Object.fromEntries(
      [...inner.matchAll(/<(?:input|textarea)\b([^>]*)>/g)]
        .map(([, text = '']) => attributesIn(text))
        .flatMap(({ name, value = '' }) => (name ? [[name, value]] : [])),
    ),
    buttons: elements(inner, 'button').map(({ attributes, inner }) => ({
      ...attributes,
      label: textOf(inner),
    })),
  }));
  const links = elements(html, 'a').map(({ attributes: { href = '' }, inner }) => [
    textOf(inner),
    new URL(href, url).href,
  ]);
  const { status, headers } = response;
  return { url, status, headers, html, text: textOf(html), forms, links: Object.fromEntries(links) };
}

function elements(html: string, tag: string) {
  return [...html.matchAll(new RegExp(`<${tag}\\b([^>]*)>(.*?)</${tag}>`, 'gs'))].map(
    ([, text = '', inner = '']) => ({
      attributes: attributesIn(text),
      inner,
    }),
  );
}

function attributesIn(text: string): Record<string, string> {
  return Object.fromEntries(
    [...text.matchAll(/([\w-]+)="([^"]*)"/g)].map(([, name, value = '']) => [name, decode(value)]),
  );
}

function textOf(html: string): string {
  return decode(html.replace(/<head>.*<\/head>|<[^>]*>/gs, ' ').replace(/\s+/g, ' ')).trim();
}

function decode(text: string): string {
  const named: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"' };
  return text.replace(/&(#?)(\w+);/g, (whole, hash, name) =>
    hash ? String.fromCodePoint(Number(`0${name}`)) : (named[name] ?? whole),
  );
}
