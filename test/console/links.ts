// Uses a one-time link as the web app does.
import { expect } from 'vitest';

export const LINK = /https?:\/\/\S+\/console#token=[\w-]+/;

export function trade(link: string): Promise<Response> {
  const [page, token] = link.split('#token=');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return fetch(`${page}/api/session`, { method: 'POST', headers, body: '{}' });
}

/** The token of the session that the link is traded for. */
export async function sessionFor(link: string): Promise<string> {
  const response = await trade(link);
  expect(response.status).toBe(200);
  return ((await response.json()) as { token: string }).token;
}

export function sessionWith(origin: string, token: string): Promise<Response> {
  return fetch(`${origin}/console/api/session`, { headers: { authorization: `Bearer ${token}` } });
}
