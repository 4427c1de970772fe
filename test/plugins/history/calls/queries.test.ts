import { open } from '../../../store/open.js';
import { historySuite } from './suite.js';

historySuite(async () => {
  const store = await open({ store: ':memory:' });
  return [store, store];
}, 240);
