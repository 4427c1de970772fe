// Stands for a REST API in which each person has a token of their own. openapi.yaml describes it.
import { createServer } from 'node:http';

const { HELPDESK_URL } = process.env;
const TICKETS = new Map([
  [
    '/teams/support-team/tickets',
    [{ from: 'customer@example.com', text: 'My card 4111 1111 1111 1111 was charged twice.' }],
  ],
  [
    '/teams/finance-team/tickets',
    [{ from: 'supplier@example.com', text: 'Please pay invoice 12 to DE89 3704 0044 0532 0130 00.' }],
  ],
]);

function answer({ url, headers }) {
  // A real helpdesk would look the token up.
  const agent = /^Bearer token-of-(\S+)$/.exec(headers.authorization)?.[1];
  if (!agent) return [401, { error: 'The token is wrong.' }];
  return TICKETS.has(url) ? [200, { agent, tickets: TICKETS.get(url) }] : [404, { error: 'No such team.' }];
}

createServer((request, response) => {
  const [status, body] = answer(request);
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}).listen(new URL(HELPDESK_URL).port, '127.0.0.1', () => console.log(`the helpdesk is at ${HELPDESK_URL}`));
