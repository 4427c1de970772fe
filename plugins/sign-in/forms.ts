// Reads submitted forms, and answers with redirects.

/** The text fields of a form, or none if the body is something else. The request's own body is left unread. */
export async function fieldsOf(request: Request): Promise<URLSearchParams> {
  const form = await request
    .clone()
    .formData()
    .catch(() => []);
  return new URLSearchParams(
    [...form].filter((field): field is [string, string] => typeof field[1] === 'string'),
  );
}

/** False if the browser says that another origin made this request. A sibling domain may be able to set our cookies. */
export function isFromOwnPage(request: Request): boolean {
  return !['cross-site', 'same-site'].includes(request.headers.get('sec-fetch-site') ?? '');
}

export function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { location, 'cache-control': 'no-store' } });
}

/** The response with these `Set-Cookie` values added. It is a copy, since a response's headers may be frozen. */
export function withCookies(response: Response, ...cookies: string[]): Response {
  const headers = new Headers(response.headers);
  for (const cookie of cookies) headers.append('set-cookie', cookie);
  return new Response(response.body, { status: response.status, headers });
}
