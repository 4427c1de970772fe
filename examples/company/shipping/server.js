// Stands for a REST API that the company already has. openapi.yaml describes it.
import { createServer } from 'node:http';

const { SHIPPING_URL, SHIPPING_TOKEN } = process.env;
const PARCELS = new Map([
  ['/parcels/1', { order: 1, status: 'delivered', depot: 'Lyon' }],
  ['/parcels/2', { order: 2, status: 'in transit', depot: 'Utrecht' }],
]);

function answer({ url, headers }) {
  if (headers.authorization !== `Bearer ${SHIPPING_TOKEN}`) return [401, { error: 'The token is wrong.' }];
  return PARCELS.has(url) ? [200, PARCELS.get(url)] : [404, { error: 'That order has no parcel.' }];
}

createServer((request, response) => {
  const [status, body] = answer(request);
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
}).listen(new URL(SHIPPING_URL).port, '127.0.0.1', () => console.log(`shipping is at ${SHIPPING_URL}`));
