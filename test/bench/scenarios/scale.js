import { ERAS } from '../client/client.js';
import { contest } from '../contest.js';
import { contestTable, count } from '../report/markdown.js';
import { atMost } from './target.js';

const setups = [60, 6000].map((tools) => ({ server: 'host', tools, label: `host, ${count(tools)} tools` }));

export const scale = ERAS.map((era) => {
  const id = `scale-${era}`;
  return {
    id,
    async run(options) {
      const [{ rows }] = await contest({ id, setups, era, jobs: [{ method: 'tools/call' }] }, options);
      const [small, large] = rows;
      return {
        rows,
        tables: [contestTable(`tools/call as the catalog grows, ${era}, HTTP`, rows)],
        targets: [atMost(`tools/call, ${era}, 6,000 tools`, large.cpu / small.cpu, 1.1, 'the cost with 60')],
      };
    },
  };
});
