import { defineTool, Param, z } from 'flowforge-mcp';
import { Fixture, fixtureOptions } from './samples.js';

const text = (description: string) => ({ type: 'string', description });

export const contact = defineTool({
  ...fixtureOptions(
    'json_schema_2020_12_tool',
    'Takes a contact whose schema has references and conditions.',
  ),
  input: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    type: 'object',
    $defs: {
      address: {
        $anchor: 'addressDef',
        type: 'object',
        properties: { street: text('The street and number.'), city: text('The town or city.') },
      },
    },
    properties: {
      name: text("The contact's full name."),
      address: { $ref: '#/$defs/address', description: 'Where the contact lives.' },
      contactMethod: { ...text("How to reach them: 'phone' or 'email'."), enum: ['phone', 'email'] },
      phone: text("The number to call, e.g. '+1 555 0100'."),
      email: text("Where to write, e.g. 'ada@example.com'."),
    },
    allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
    if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
    // biome-ignore lint/suspicious/noThenProperty: a keyword of JSON Schema
    then: { required: ['phone'] },
    else: { required: ['email'] },
    additionalProperties: false,
  },
  run: (args) => args,
});

@Fixture('test_param_header', 'Names the region that both the body and a header carry.')
export class Routed {
  @Param(z.string().meta({ 'x-mcp-header': 'Region' }), 'The region that a proxy routes by.')
  region!: string;

  run() {
    return `Served in ${this.region}.`;
  }
}
