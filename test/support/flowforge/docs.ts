import type { Prompt, Resource, ResourceTemplateType, Tool } from '@modelcontextprotocol/client';

export interface Listing {
  readonly tools: readonly Tool[];
  readonly resources: readonly Resource[];
  readonly resourceTemplates: readonly ResourceTemplateType[];
  readonly prompts: readonly Prompt[];
}

/** The page with each `<!-- generated: NAME -->` section written afresh. A NAME can be a tool's. */
export function withCatalog(page: string, listing: Listing): string {
  return page.replace(
    /(<!-- generated: (\w+) -->).*?(<!-- end -->)/gs,
    (_, open, name, close) => `${open}\n${section(name, listing)}\n${close}`,
  );
}

function section(name: string, { tools, resources, resourceTemplates, prompts }: Listing): string {
  if (name === 'tools') {
    return table(
      ['Tool', 'Does', 'Access', 'Parameters'],
      tools.map((tool) => [
        `\`${tool.name}\``,
        tool.title,
        accessOf(tool),
        parametersOf(tool)
          .map(([it]) => it)
          .join(', '),
      ]),
    );
  }
  if (name === 'resources') {
    const all = [...resourceTemplates.map((each) => ({ ...each, uri: each.uriTemplate })), ...resources];
    return table(
      ['Resource', 'Holds'],
      all.map(({ uri, description }) => [`\`${uri}\``, description]),
    );
  }
  if (name === 'prompts') {
    return table(
      ['Prompt', 'Does', 'Arguments'],
      prompts.map((prompt) => [
        `\`${prompt.name}\``,
        prompt.description,
        prompt.arguments?.map((argument) => label(argument.name, argument.required)).join(', '),
      ]),
    );
  }
  const tool = tools.find((each) => each.name === name);
  if (!tool) throw new Error(`The docs ask for ${name}, which is neither a list nor a tool.`);
  return `> ${tool.description}\n\n${table(['Parameter', 'Description'], parametersOf(tool))}`;
}

function accessOf({ annotations }: Tool): string {
  if (annotations?.readOnlyHint) return 'read';
  return annotations?.destructiveHint ? 'write, destructive' : 'write';
}

function parametersOf({ inputSchema }: Tool): [label: string, description: string][] {
  return Object.entries(inputSchema.properties ?? {}).map(([name, schema]) => [
    label(name, inputSchema.required?.includes(name)),
    (schema as { description: string }).description,
  ]);
}

function label(name: string, required: boolean | undefined): string {
  return required ? `**\`${name}\`**` : `\`${name}\``;
}

function table(head: string[], rows: (string | undefined)[][]): string {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
