import { Ajv2020 } from 'ajv/dist/2020.js';

const ajv = new Ajv2020({ strict: false });

/** Each says whether a listed tool has one kind of fault. */
export const FAULTS = {
  'illegal names': ({ name, inputSchema }) =>
    !/^[\w-]{1,64}$/.test(name) ||
    Object.keys(inputSchema.properties ?? {}).some((key) => !/^[\w.-]{1,64}$/.test(key)),
  'invalid schemas': ({ inputSchema: { $schema, ...schema } }) => !ajv.validateSchema(schema),
  'with $ref': ({ inputSchema }) => JSON.stringify(inputSchema).includes('"$ref":"'),
};

/** Where the documents' APIs are said to be. No tool is called, so nothing connects to it. */
export const NOWHERE = 'http://127.0.0.1:1';
