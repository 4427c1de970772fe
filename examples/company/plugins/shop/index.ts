// The shop plugin: tools for customers, and a database service that it exports.
import { definePlugin } from 'flowforge-mcp';
import { Db, dbOptions } from './db.js';
import { DeleteCustomer, ListCustomers } from './tools.js';

export default definePlugin({
  name: 'shop',
  version: '1.0.0',
  options: dbOptions,
  tools: [ListCustomers, DeleteCustomer],
  exports: [Db],
});
